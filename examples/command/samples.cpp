#include "command.hpp"
#include "ppde/cpu.hpp"
#include "ppde/sampling/kde_posterior.hpp"
#include "results.hpp"

namespace command {
namespace {

struct SamplesCommand {
  std::string input, measurement_path, truth_path, subspace, out;
  Index dims = 2, index = 0, grid_size = 0;
  std::optional<double> bandwidth;
  ResultWriter results;

  /// A single image is used as it is, and --index picks one of several.
  io::Stack read_one(const Path& path) const {
    const std::vector<Path> files = io::list_files(path, io::Split::test);
    return io::read_image(path,
                          files.size() == 1 && io::open_file(files[0])->header().count == 1 ? 0 : index);
  }

  sampling::Plane read_plane() const {
    // An array of (C, H, W) reads as C grey images.
    const Images planes = io::read_images(Path(subspace) / "x0.npy").pixels;
    auto x0 = make_array<Image>(extent(planes, 0) * extent(planes, 1), extent(planes, 2), extent(planes, 3));
    std::ranges::copy(planes.storage(), x0.data());
    return {x0, io::read_images(Path(subspace) / "directions.npy").pixels};
  }

  /// The share of the samples' squared distance from x0 that lies in the plane.
  static double share_in_plane(const Images& samples, const Posterior& posterior) {
    double inside = 0, whole = 0;
    for (const double sigma : posterior.sigma()) inside += sigma * sigma;
    for (const float* x = samples.data(); x < samples.data() + samples.size();)
      for (const double centre : posterior.x0().storage()) whole += std::pow(*x++ - centre, 2);
    return inside * static_cast<double>(extent(samples, 0)) / whole;
  }

  void run() const {
    io::Stack given = io::read_images(input, io::Split::test);
    const Images& samples = given.pixels;
    const Index count = extent(samples, 0);
    std::optional<Image> measurement, truth;
    if (!measurement_path.empty()) measurement = image_at(read_one(measurement_path).pixels, 0);
    if (!truth_path.empty())
      truth = image_at(io::with_channels(read_one(truth_path), extent(samples, 1)).pixels, 0);

    const sampling::Plane plane =
        subspace.empty() ? sampling::principal_plane<Cpu<float>>(samples, dims) : read_plane();
    const Posterior posterior = sampling::kde_posterior(measurement.value_or(plane.x0), samples, plane,
                                                        {.factor = bandwidth}, grid_size);
    const std::string name = std::filesystem::canonical(input).filename();
    report::Scene scene =
        report::scene_of(posterior, text("KDE of ", count, " samples, not calibrated · ", name), truth);
    scene.explained.reset(), scene.measured = measurement.has_value();
    report::validate(scene);

    given.frames = 1;
    const double share = share_in_plane(samples, posterior);
    results.write(
        out, posterior, scene, given,
        {{"input", name}, {"explained", nullptr}, {"samples", count}, {"share_in_subspace", share}});
    std::cerr
        << "The contours are not calibrated: they hold their share of a smoothed estimate from your samples, "
           "and no truths have checked them.\n";
    std::cout << "The subspace holds " << percent(share) << " % of the samples' squared distance from x0.\n"
              << "Open " << (Path(out) / "explorer.html").string() << " to explore.\n";
  }
};

}  // namespace

void add_samples(CLI::App& app) {
  const auto c = std::make_shared<SamplesCommand>();
  CLI::App& sub =
      *app.add_subcommand("samples", "Show your own sampler's restorations of one measurement as a map");
  sub.add_option("samples", c->input, "An array of (N, H, W) or (N, C, H, W), a stack or a folder")
      ->required();
  sub.add_option("--out", c->out, "A folder for the arrays, the summary, the figure and the explorer page")
      ->required();
  auto* dims = sub.add_option("--dims", c->dims, "How many of the samples' principal axes to show")
                   ->check(CLI::Range(1, 3))
                   ->capture_default_str();
  sub.add_option("--subspace", c->subspace,
                 "Use the x0.npy and directions.npy of this folder instead, as `ppde posterior` writes them")
      ->excludes(dims);
  sub.add_option("--measurement", c->measurement_path, "The measurement, to show beside the map");
  sub.add_option("--truth", c->truth_path, "The clean image, to mark on the map");
  sub.add_option("--index", c->index, "Which measurement and truth, from 0, if those are stacks or folders")
      ->check(CLI::Range(0, 1 << 30))
      ->capture_default_str();
  sub.add_option("--bandwidth", c->bandwidth,
                 "The kernel's width as a share of the samples'. Default: fitted to the width of the modes")
      ->check(CLI::Range(1e-3, 1e3));
  sub.add_option("--grid", c->grid_size,
                 "Points along each axis. Default: 401, 201 or 65 in 1, 2 or 3 dimensions")
      ->check(CLI::Range(9, 4095));
  c->results.add_options(sub);
  sub.callback([c] { c->run(); });
}

}  // namespace command
