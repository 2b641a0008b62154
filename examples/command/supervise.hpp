#pragma once

#include <csignal>
#include <cstdlib>

#include "command.hpp"
#include "ppde/train/session.hpp"

namespace command {

/// Starts the clock, claims `out` and its checkpoint, and makes a first SIGINT or SIGTERM save and stop the
/// training. A second one ends the process at once.
inline void supervise(train::Supervision& supervision, const std::string& out, bool overwrite) {
  static std::atomic<bool> stop = false;
  supervision.began = now_seconds(), supervision.checkpoint = out + ".checkpoint", supervision.stop = &stop;
  // Processes that were started together but cannot reach each other would write over each other's files.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"})
    if (const char* size = std::getenv(name))
      require(size == std::to_string(supervision.ranks->size()),
              "this training cannot reach the other ranks: start it alone, or use `ppde train` built with "
              "-DPPDE_MPI=ON and this mpirun's MPI");
  require(!supervision.resume || overwrite || !std::filesystem::is_regular_file(out) ||
              std::filesystem::exists(supervision.checkpoint),
          out, " is finished, so there is nothing to resume: use it, or name another");
  claim_output(out, overwrite);
  require(!std::filesystem::exists(supervision.checkpoint) || supervision.resume || overwrite,
          supervision.checkpoint,
          " holds an unfinished training: add --resume to go on with it, or --overwrite to start afresh");
  for (const int number : {SIGINT, SIGTERM})
    std::signal(number, [](int received) { stop = true, std::signal(received, SIG_DFL); });
}

}  // namespace command
