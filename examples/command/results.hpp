#pragma once

#include "command.hpp"
#include "ppde/io.hpp"
#include "ppde/report.hpp"

namespace command {

/// As axes.npy and density.npy.
inline void write_grid(const Path& folder, const density::Grid& grid) {
  std::vector<double> axes;
  for (Index k = 0; k < grid.dims(); ++k) std::ranges::copy(grid.axis(k), std::back_inserter(axes));
  io::write_npy(folder / "axes.npy", axes.data(), {grid.dims(), grid.size()});
  io::write_npy(folder / "density.npy", grid.values().data(), std::vector<Index>(grid.dims(), grid.size()));
}

inline void warn_of_uncalibrated(const Calibration& calibration) {
  for (const double label : contour_labels)
    if (!calibration.guarantees(label)) {
      std::cerr << "The contours from " << percent(label)
                << " % on could not be calibrated, and may hold fewer truths than they say: "
                << "train on more images, or for longer.\n";
      return;
    }
}

template <class Array>
void write_array(const Path& path, const Array& array) {
  io::write_npy(path, array.data(), {array.shape().begin(), array.shape().end()});
}

inline Images restorations_at(const Posterior& posterior, const std::vector<density::Mode>& modes) {
  const Image& x0 = posterior.x0();
  auto images = make_array<Images>(modes.size(), extent(x0, 0), extent(x0, 1), extent(x0, 2));
  for (float* next = images.data(); const density::Mode& mode : modes)
    next = std::copy_n(posterior.restore(mode.location).data(), x0.size(), next);
  return images;
}

inline OrderedJson summary_of(const Posterior& posterior, const report::Scene& scene,
                              const std::vector<density::Mode>& modes) {
  OrderedJson json{{"ppde", library_version},
                   {"input", scene.title},
                   {"dims", posterior.dims()},
                   {"sigma", posterior.sigma()},
                   {"explained", posterior.calibration().explained},
                   {"outside_mass", posterior.grid().outside_mass()},
                   {"modes", OrderedJson::array()}};
  for (const density::Mode& mode : modes)
    json["modes"].push_back(
        {{"v", mode.location}, {"probability", mode.probability}, {"density", mode.density}});
  for (const report::Contour& contour : scene.contours) {
    OrderedJson& entry = json["contours"][percent(contour.label)] = {
        {"calibrated", posterior.calibration().guarantees(contour.label)},
        {"mass", contour.mass},
        {"level", posterior.level(contour.label)}};
    if (contour.coverage) entry["held_out_coverage"] = *contour.coverage;
    for (Index k = 0; k < posterior.dims(); ++k)
      for (const density::Interval& interval : posterior.intervals(k, contour.label))
        entry["intervals"][k].push_back({interval.low, interval.high});
  }
  if (scene.truth) {
    const density::Point v = posterior.project(*scene.truth);
    json["truth"] = {{"v", v}, {"density", posterior.density(v)}};
  }
  return json;
}

/// Writes one posterior's folder: the arrays, the summary, the figure and the explorer page.
struct ResultWriter {
  bool overwrite = false, tiff = false, svg = false;

  void add_options(CLI::App& sub) {
    sub.add_flag("--tiff", tiff, "Also save x0 and the modes as TIFF, in the input's type and pixel size");
    sub.add_flag("--svg", svg, "Also save the figure as SVG");
    sub.add_flag("--overwrite", overwrite, "Replace earlier results in the folder");
  }

  /// The TIFF files are written `like` this. `remarks` add to the summary, or replace its entries.
  void write(const Path& folder, const Posterior& posterior, const report::Scene& scene,
             const io::Metadata& like, const OrderedJson& remarks = OrderedJson::object()) const {
    const std::vector<density::Mode> modes = posterior.modes();
    OrderedJson summary = summary_of(posterior, scene, modes);
    summary.update(remarks);
    for (const char* name : {"x0.npy", "directions.npy", "axes.npy", "density.npy", "modes.npy",
                             "summary.json", "figure.png", "explorer.html"})
      claim_output(folder / name, overwrite);
    if (svg) claim_output(folder / "figure.svg", overwrite);
    if (tiff) claim_output(folder / "x0.tif", overwrite), claim_output(folder / "modes.tif", overwrite);

    const Images at_modes = restorations_at(posterior, modes);
    write_array(folder / "x0.npy", posterior.x0());
    write_array(folder / "directions.npy", posterior.directions());
    write_array(folder / "modes.npy", at_modes);
    write_grid(folder, posterior.grid());
    write_file(folder / "summary.json", {json_text(summary, 2)});
    report::write_figure(folder / "figure.png", scene);
    report::write_explorer(folder / "explorer.html", {scene});
    if (svg) report::write_figure(folder / "figure.svg", scene);
    if (tiff) {
      io::write_tiff(folder / "x0.tif",
                     restorations_at(posterior, {{density::Point(posterior.dims()), 0, 0}}), like);
      io::write_tiff(folder / "modes.tif", at_modes, like);
    }
    std::cout << scene.title << ": " << modes.size() << (modes.size() == 1 ? " mode" : " modes");
    for (const density::Mode& mode : modes) std::cout << ", " << percent(mode.probability) << " %";
    std::cout << '\n';
  }
};

}  // namespace command
