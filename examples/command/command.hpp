#pragma once

#include <CLI/CLI.hpp>
#include <iostream>
#include <string>

#include "../program.hpp"
#include "ppde/train/archive.hpp"

namespace command {

using namespace ppde;
using example::UsageError;
using OrderedJson = nlohmann::ordered_json;

// Each adds its subcommand, with a callback that runs it.
void add_train(CLI::App& app);
void add_evaluate(CLI::App& app);
void add_posterior(CLI::App& app);
void add_samples(CLI::App& app);
void add_inspect(CLI::App& app);
void add_flow(CLI::App& app);

/// Adds --backend and --threads.
void add_machine_options(CLI::App& subcommand, std::string& backend);

/// Makes sure, before any long work, that `path` can be written and that nothing is replaced unasked.
inline void claim_output(const Path& path, bool overwrite) {
  require(!std::filesystem::is_directory(path), path, " is a folder: name a file");
  require(overwrite || !std::filesystem::exists(path), path,
          " exists already: name another, or add --overwrite");
  const Path folder = std::filesystem::absolute(path).parent_path();
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure || access(folder.c_str(), W_OK) != 0)
    fail("cannot write into ", folder, ": ", failure ? failure.message() : last_system_error());
}

/// File names need not be UTF-8, but JSON must be.
inline std::string json_text(const OrderedJson& json, int indent = -1) {
  return json.dump(indent, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
}

inline std::string percent(double label) { return std::to_string(std::lround(100 * label)); }

}  // namespace command
