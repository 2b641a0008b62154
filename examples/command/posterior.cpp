#include "command.hpp"
#include "engine.hpp"
#include "ppde/io.hpp"
#include "ppde/report.hpp"
#include "results.hpp"

namespace command {
namespace {

struct PosteriorCommand {
  std::string model_path, input, truth_path, out, backend;
  Index index = 0, count = 1, grid_size = 0;
  std::uint64_t seed = 0;
  bool simulate = false;
  ResultWriter results;

  Path folder_of(Index image) const { return count == 1 ? Path(out) : Path(out) / std::to_string(image); }

  /// Folders pair by stem and stacks by position. A single image is the truth of whichever one is shown.
  io::Stack read_truth(const Path& source, Index image) const {
    const std::vector<Path> inputs = io::list_files(input, io::Split::test),
                            truths = io::list_files(truth_path, io::Split::test);
    Path file = truths.front();
    if (truths.size() > 1 && inputs.size() > 1) {
      const auto [sources, partners] = io::pair_files(inputs, truths);
      file = partners.at(std::ranges::find(sources, source) - sources.begin());
    } else if (truths.size() > 1 || count > 1) {
      return io::read_image(truth_path, image);
    }
    return io::open_file(file)->header().count == 1 ? io::read_image(file, 0)
                                                    : io::read_image(truth_path, image);
  }

  report::Scene explore(const AnyModel& model, Index image) const {
    const Geometry& geometry = model.config.problem.geometry;
    const io::Stack given = io::with_channels(io::read_image(input, image),
                                              simulate ? geometry.channels : geometry.measured_channels);
    std::optional<Image> truth;
    if (simulate) truth = image_at(given.pixels, 0);
    if (!truth_path.empty())
      truth = image_at(io::with_channels(read_truth(given.names.at(0), image), geometry.channels).pixels, 0);
    const Posterior posterior =
        model.posterior(simulate ? model.measure(*truth, Key(seed).fold(image)) : image_at(given.pixels, 0),
                        {.size = grid_size});
    const Path source = given.names.at(0);
    const bool one_of_a_stack = io::open_file(source)->header().count > 1;
    report::Scene scene = report::scene_of(
        posterior, source.filename().string() + (one_of_a_stack ? text(", image ", image) : ""), truth);

    results.write(folder_of(image), posterior, scene, restored_metadata(given, geometry));
    return scene;
  }

  /// The input's type and pixel size, as far as they describe the restoration too.
  io::Metadata restored_metadata(io::Metadata like, const Geometry& geometry) const {
    like.frames = 1, like.rgb = geometry.channels == 3 && (like.rgb || geometry.grey_is_known);
    if (!geometry.same_units) like.type = io::SampleType::float32;
    if (like.pixel_size && !simulate)
      like.pixel_size->x /= static_cast<double>(geometry.factor),
          like.pixel_size->y /= static_cast<double>(geometry.factor);
    return like;
  }

  void run() const {
    const AnyModel model = engine(backend).load(model_path);
    const Path page = Path(out) / "explorer.html";
    if (count > 1) io::read_image(input, index + count - 1), claim_output(page, results.overwrite);
    std::vector<report::Scene> scenes;
    scenes.reserve(count);
    for (Index i = 0; i < count; ++i) scenes.push_back(explore(model, index + i));
    if (count > 1) report::write_explorer(page, scenes);
    warn_of_uncalibrated(model.config.calibration);
    std::cout << "Open " << page.string() << " to explore.\n";
  }
};

}  // namespace

void add_posterior(CLI::App& app) {
  const auto c = std::make_shared<PosteriorCommand>();
  CLI::App& sub = *app.add_subcommand(
      "posterior", "Show the restorations that fit one measurement, and how likely each is");
  sub.add_option("model", c->model_path, "The model file")->required();
  sub.add_option(
         "measurement", c->input,
         "An image, an array, a stack or a folder. An inpainting model ignores the values in the hole")
      ->required();
  sub.add_option("--out", c->out, "A folder for the arrays, the summary, the figure and the explorer page")
      ->required();
  sub.add_option("--index", c->index, "Which image of a stack or folder, from 0")
      ->check(CLI::Range(0, 1 << 30))
      ->capture_default_str();
  sub.add_option("--count", c->count,
                 "Take this many images from there on, each into a subfolder, and make a gallery")
      ->check(CLI::Range(1, 1000));
  auto* simulate = sub.add_flag("--simulate", c->simulate,
                                "The image is clean: degrade it as in training, and mark it as the truth");
  sub.add_option("--truth", c->truth_path, "The clean image, to mark on the map")->excludes(simulate);
  sub.add_option("--seed", c->seed, "Of the simulated noise")->capture_default_str();
  sub.add_option(
         "--grid", c->grid_size,
         "Points along each axis. Default: 401, 201 or 65 in 1, 2 or 3 dimensions, and more for narrow peaks")
      ->check(CLI::Range(9, 4095));
  c->results.add_options(sub);
  add_machine_options(sub, c->backend);
  sub.callback([c] { c->run(); });
}

}  // namespace command
