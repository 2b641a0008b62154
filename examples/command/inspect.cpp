#include <iomanip>

#include "command.hpp"
#include "ppde/io.hpp"
#include "ppde/posterior/migration.hpp"
#include "ppde/report.hpp"

namespace command {
namespace {

/// The long arrays of a model's description would bury the rest.
OrderedJson archive_json(const Archive& archive) {
  Index values = 0;
  for (const auto& [name, entry] : archive.entries) values += entry.shape.size();
  OrderedJson json{
      {"format", "ppde " + archive.kind}, {"format_version", archive.version}, {"parameters", values}};
  if (archive.kind != "model") return json;
  const ModelConfig config = migration::config_of(archive);
  const auto listed = [](const Shape& shape) { return std::vector<Index>(shape.begin(), shape.end()); };
  json.update({{"preset", config.preset},
               {"task", config.problem.task},
               {"dims", config.problem.dims},
               {"image_shape", listed(config.problem.geometry.image())},
               {"measurement_shape", listed(config.problem.geometry.measurement())},
               {"patch", config.problem.patch},
               {"explained", config.calibration.explained},
               {"calibration_images", config.calibration.ranks.size()},
               {"recipe", Json(config.recipe)}});
  return json;
}

void draw_history(const Path& path, const History& history) {
  std::vector<std::pair<std::string, std::vector<report::Curve>>> stages;
  for (const auto& [name, checks] : history) {
    report::Curve training{"training", {}, {}}, validation{"validation", {}, {}};
    for (const train::Check& check : checks)
      training.x.push_back(static_cast<double>(check.step)), training.y.push_back(check.loss),
          validation.y.push_back(check.validation);
    validation.x = training.x;
    stages.push_back({name, {training, validation}});
  }
  report::write_training_curves(path, stages);
}

struct InspectCommand {
  std::string file, npy, curves;
  bool json = false, test = false, overwrite = false;

  void inspect_archive() const {
    if (!npy.empty()) throw UsageError("--npy is for data, and this file is a model");
    const Archive archive = Archive::load(file);
    OrderedJson facts = archive_json(archive);
    if (!curves.empty()) {
      require(archive.kind == "model", "--curves is for a model, and this file is a ", archive.kind);
      claim_output(curves, overwrite);
      draw_history(curves, archive.description.at("history").get<History>());
    }
    if (json) return void(std::cout << json_text(facts));
    facts.erase("recipe");
    for (const auto& [name, value] : facts.items())
      std::cout << std::left << std::setw(20) << name
                << (value.is_string() ? value.get<std::string>() : value.dump()) << '\n';
  }

  void inspect_data() const {
    if (!curves.empty()) throw UsageError("--curves is for a model, and this file is not one");
    const io::Split split = test ? io::Split::test : io::Split::train;
    const io::Description description = io::describe(file, split);
    if (!npy.empty()) {
      claim_output(npy, overwrite);
      io::write_npy(npy, io::read_images(file, split).pixels.data(),
                    {description.shape.begin(), description.shape.end()});
    }
    std::cout << (json ? json_text(description) : text(description));
  }
};

}  // namespace

void add_inspect(CLI::App& app) {
  const auto c = std::make_shared<InspectCommand>();
  CLI::App& sub = *app.add_subcommand("inspect", "Say what a data or model file holds");
  sub.add_option("file", c->file, "A model, an image, an array, a stack or a folder")->required();
  sub.add_flag("--json", c->json, "Print one JSON object");
  sub.add_option("--npy", c->npy, "Write the pixels as ppde reads them, float32 (N, C, H, W)");
  sub.add_flag("--test", c->test, "Of an MNIST-style folder, take the test images");
  sub.add_option("--curves", c->curves, "Draw a model's training curves, as .png or .svg");
  sub.add_flag("--overwrite", c->overwrite, "Replace an existing output");
  sub.callback([c] { Archive::recognizes(c->file) ? c->inspect_archive() : c->inspect_data(); });
}

}  // namespace command
