#include "command.hpp"
#include "engine.hpp"
#include "ppde/cpu.hpp"

namespace command {

/// From cuda.cu, or from no_cuda.cpp.
const Engine& cuda_engine(const train::Ranks& hosts);

Engine engine(const std::string& backend, const train::Ranks& hosts) {
  return backend == "cuda" ? cuda_engine(hosts) : Engine::on<Cpu<float>>();
}

void add_machine_options(CLI::App& subcommand, std::string& backend) {
  backend = "cpu";
  subcommand.add_option("--backend", backend, "Where to compute")
      ->check(CLI::IsMember({"cpu", "cuda"}))
      ->capture_default_str();
  subcommand
      .add_option_function<Index>("--threads", cpu::set_threads,
                                  "Default: every core that the process may use")
      ->check(CLI::Range(1, 1024));
}

}  // namespace command
