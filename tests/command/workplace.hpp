#pragma once

#include <spawn.h>
#include <sys/wait.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "ppde/io.hpp"
#include "support/testing.hpp"

using namespace ppde;
using nlohmann::json;
namespace fs = std::filesystem;

inline std::string contents(const Path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

struct Outcome {
  int status;
  std::string out, err;
};

/// A folder that holds digits.npy, in which commands run.
class Workplace : public Scratch {
 public:
  Workplace() { io::write_npy(*this / "digits.npy", io::pen_digits(120, Key()).data(), {120, 28, 28}); }

  /// `launcher` is the shell's text before the command.
  pid_t start(const std::string& arguments, const std::string& launcher = "exec") const {
    std::string shell = "sh", flag = "-c",
                line = text("cd ", path(), " && ", launcher, " '" PPDE_COMMAND "' ", arguments,
                            " >stdout 2>stderr");
    std::array<char*, 4> words{shell.data(), flag.data(), line.data(), nullptr};
    pid_t process = 0;
    REQUIRE(posix_spawnp(&process, "sh", nullptr, nullptr, words.data(), environ) == 0);
    return process;
  }
  Outcome finish(pid_t process) const {
    int status = 0;
    waitpid(process, &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents(*this / "stdout"),
            contents(*this / "stderr")};
  }
  Outcome run(const std::string& arguments) const { return finish(start(arguments)); }

  std::string succeed(const std::string& arguments) const {
    const Outcome outcome = run(arguments);
    INFO(arguments << '\n' << outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome.out;
  }

  void refuses(const std::string& arguments, int status, const std::string& cause) const {
    const Outcome outcome = run(arguments);
    INFO(arguments);
    CHECK(outcome.status == status);
    CHECK(outcome.out.empty());
    CHECK(std::ranges::count(outcome.err, '\n') == 1);
    CHECK_THAT(outcome.err, mentions(cause));
  }
};

inline std::string training(int steps, const std::string& rest, const std::string& data = "digits.npy") {
  std::string line = "train --data " + data + ' ' + rest;
  for (const char* stage : {"restorer", "directions", "density"})
    line += text(" --set ", stage, ".plan.steps=", steps, " --set ", stage, ".size.width=32");
  return line;
}
