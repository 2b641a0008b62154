#include "command.hpp"

int main(int argc, char** argv) {
  CLI::App app("A restored image is one guess among many. ppde shows the others, and how likely each is.",
               "ppde");
  app.set_version_flag("--version", ppde::library_version);
  app.require_subcommand(1);
  app.footer(
      "A first run:\n"
      "  ppde train --data mnist --task inpaint --time-limit 60 --out digits.safetensors\n"
      "  ppde evaluate digits.safetensors --data mnist\n"
      "  ppde posterior digits.safetensors mnist --index 7 --simulate --out seven");
  command::add_train(app);
  command::add_evaluate(app);
  command::add_posterior(app);
  command::add_samples(app);
  command::add_inspect(app);
  command::add_flow(app);
  return example::run(app, argc, argv);
}
