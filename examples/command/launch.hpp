#pragma once

#include <cstdlib>
#include <memory>
#include <string>

#include "ppde/core/error.hpp"

#include "ppde/train/ranks.hpp"

namespace command {

/// The processes that were started together.
struct Launch {
  std::unique_ptr<ppde::train::Ranks> ranks;
  ppde::Index threads;  ///< This one's share of the cores.
};

/// From mpi.cpp, or from no_mpi.cpp.
Launch join_launch(ppde::Index cores);

/// Processes that were started together but cannot reach each other would write over each other's files.
inline void require_whole(const Launch& launch) {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"})
    if (const char* size = std::getenv(name))
      ppde::require(size == std::to_string(launch.ranks->size()),
                    "this ppde cannot reach the other ranks: build it with -DPPDE_MPI=ON and this mpirun's "
                    "MPI, or start it alone");
}

}  // namespace command
