// The paper's Table S1 on MNIST: PPDE beside posterior samplers with a kernel density estimate.
#include <iostream>

#include "../program.hpp"
#include "study.hpp"

namespace baselines {
namespace {

/// Chosen on the validation digits; docs/baselines.md has the search.
Json tuned(const std::string& task) {
  return Json::parse(task == "inpaint" ? R"({
    "ebm": {"steps": 4, "factor": 0.2, "floor": 0.7},
    "dps": {"steps": 100, "guidance": 12, "factor": 0.1, "floor": 1},
    "ddnm": {"steps": 50, "eta": 0.25, "repeats": 4, "factor": 0.1, "floor": 1}})"
                                       : R"({
    "ebm": {"steps": 4, "factor": 0.65, "floor": 0},
    "dps": {"steps": 100, "guidance": 25, "factor": 0.65, "floor": 0.7}})");
}

void settle(Options& options, const std::vector<std::pair<std::string, double>>& changes) {
  Json& settings = options.settings = tuned(options.task);
  for (const auto& [name, value] : changes) {
    const Json::json_pointer entry =
        Json::json_pointer() / name.substr(0, name.find('.')) / name.substr(name.find('.') + 1);
    if (!settings.contains(entry))
      throw example::UsageError(text("there is no setting ", name, " in ", settings.dump()));
    settings[entry] = value;
  }
  if (options.samplers.empty())
    for (const auto& item : settings.items()) options.samplers.push_back(item.key());
  for (const std::string& key : options.samplers)
    if (!settings.contains(key))
      throw example::UsageError(key + " cannot take the clipped noise of this task: leave it out");
  if (options.folder.empty()) options.folder = example::data_folder("mnist");
}

}  // namespace
}  // namespace baselines

extern "C" int sampling_baselines_main(int argc, char** argv) {
  using namespace baselines;
  const double began = now_seconds();
  Options options;
  std::vector<std::pair<std::string, double>> changes;
  bool json = false;
  CLI::App app("Compares PPDE with posterior samplers and a KDE on MNIST, in accuracy and in time");
  app.option_defaults()->always_capture_default();
  app.add_option("folder", options.folder, "MNIST's IDX files (default: $PPDE_DATA/mnist)");
  app.add_option("--task", options.task)->check(CLI::IsMember({"inpaint", "denoise"}));
  auto* images =
      app.add_option("--images", options.images, "The paper takes 100. Default: as many as the time allows")
          ->check(CLI::Range(2, 10'000))
          ->default_str("");
  app.add_option("--time-limit", options.time_limit, "Seconds for the whole run. Training is never cut short")
      ->check(CLI::PositiveNumber)
      ->excludes(images);
  app.add_option("--samples", options.samples, "For each image")->check(CLI::Range(8, 10'000));
  app.add_option("--samplers", options.samplers, "Default: all that suit the task")
      ->delimiter(',')
      ->check(CLI::IsMember({"ebm", "dps", "ddnm"}))
      ->default_str("");
  app.add_option("--set", changes, "Changes a setting, as in --set dps.guidance 20")->default_str("");
  app.add_flag("--validation", options.validation,
               "For tuning: score held-out training digits, find the best kernels, and draw nothing");
  app.add_option("--flow", options.flow,
                 "Take the denoiser of DPS and DDNM from this file of `ppde flow train`");
  app.add_option("--models", options.models, "A folder that keeps the trained models");
  app.add_option("--out", options.out, "A folder for the figures");
  app.add_option("--digit", options.digit, "The test digit of the figures")->check(CLI::Range(0, 9999));
  app.add_option("--seed", options.seed, "Of the choice of digits, their noise and the samples");
  app.add_flag("--json", json);

  return example::run(app, argc, argv, [&] {
    settle(options, changes);
    const Models models = prepare(options);
    if (!options.validation) draw_figures(models, options);
    const Json results = compare(models, options, began + options.time_limit);
    json ? void(std::cout << results.dump() << '\n') : print_table(results);
  });
}
