#pragma once

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <functional>
#include <iostream>

#include "ppde/core/file.hpp"

/// What all of our programs share: options, one message per failure, and the exit codes.
namespace example {

/// A wrong call, as opposed to a failure.
class UsageError : public ppde::Error {
 public:
  using ppde::Error::Error;
};

/// Parses the options, runs `body`, and returns 0, 1 for a failure, or 2 for a wrong call.
inline int run(CLI::App& app, int argc, char** argv, const std::function<void()>& body = [] {}) {
  const auto complain = [&](const std::string& message, int code) {
    std::cerr.clear();
    std::cerr << ppde::Path(argv[0]).filename().string() << ": " << message << '\n';
    return code;
  };
  try {
    app.parse(argc, argv);
    body();
    return std::cout.flush() ? 0 : complain("cannot write to standard output", 1);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    // A mistyped option is the cause of any missing one, so it is named first.
    const auto unknown = app.remaining(true);
    return complain(
        (unknown.empty() ? error.what() : "unknown argument " + unknown.front()) + " (see --help)", 2);
  } catch (const UsageError& error) {
    return complain(error.what(), 2);
  } catch (const std::exception& error) {
    return complain(error.what(), 1);
  }
}

inline std::string data_folder(const std::string& name) {
  const char* root = std::getenv("PPDE_DATA");
  if (root == nullptr)
    throw UsageError("name the folder that holds " + name + ", or set PPDE_DATA to its parent");
  return ppde::Path(root) / name;
}

}  // namespace example
