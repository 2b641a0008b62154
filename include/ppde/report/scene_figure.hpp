#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ppde/report/figure.hpp"
#include "ppde/report/survey.hpp"

namespace ppde::report {
namespace detail {

/// Where `v` is drawn on the plot of `shown`, the marginal over `axes`: in one dimension, on the curve.
inline XY position(const density::Grid& shown, const std::vector<Index>& axes, const density::Point& v) {
  return {v[axes[0]], axes.size() == 2 ? v[axes[1]] : shown.density({v[axes[0]]})};
}

/// `peak` is the density at the top of the scale.
inline Plot density_plot(const density::Grid& shown, const std::vector<Index>& axes, const View& view,
                         const std::vector<Contour>& contours, double peak) {
  const bool map = axes.size() == 2;
  Plot plot("", indexed('v', axes[0]), map ? indexed('v', axes[1]) : "density");
  plot.x_range = view[axes[0]];
  plot.y_range = map ? view[axes[1]] : Interval{-0.04 * peak, 1.1 * peak};
  plot.density(shown, peak);
  for (const Contour& contour : contours) plot.contour(shown, contour.mass, percent(contour.label));
  return plot;
}

/// Cells for captioned pictures, filled row by row.
struct Shelf {
  XY corner;
  double side, pitch_x, pitch_y;
  Index columns;

  Rect operator[](Index i) const {
    const Index row = i / columns;
    return {corner.x + pitch_x * static_cast<double>(i % columns),
            corner.y + pitch_y * static_cast<double>(row), side, side};
  }
};

inline std::string footnote(const Scene& scene) {
  std::string words = "Restoration = x₀";
  for (Index k = 0; k < scene.grid.dims(); ++k) words += " + " + indexed('v', k) + indexed('w', k);
  if (scene.explained)
    words += "   ·   this subspace explains " + percent(*scene.explained) + " of the squared error";
  if (scene.grid.outside_mass() >= 0.005)
    words += "   ·   " + percent(scene.grid.outside_mass()) + " of the mass is off the map";
  return words;
}

}  // namespace detail

/// The measurement and its subspace, the map with its contours, and the restorations at lettered points.
inline Figure scene_figure(const Scene& scene) {
  Survey found = survey(scene);
  if (found.landmarks.size() > 6) found.landmarks.resize(6);
  const Index dims = scene.grid.dims();
  // Three maps need the whole width, so the pictures go above and below them.
  const bool stacked = dims == 3;
  const double width = 1100, height = stacked ? 810 : 480;
  const detail::Shelf inputs =
      stacked ? detail::Shelf{{154, 52}, 112, 136, 0, 6} : detail::Shelf{{20, 52}, 98, 110, 130, 2};
  const detail::Shelf outputs =
      stacked ? detail::Shelf{{70, 586}, 144, 163, 0, 6} : detail::Shelf{{692, 52}, 122, 134, 188, 3};
  Figure figure(width, height);
  figure.text({20, 26}, scene.title, {.size = 16, .align = 0}, width - 40);
  figure.text({width / 2, height - 18}, detail::footnote(scene), {.size = 11, .colour = colours::muted},
              width - 40);

  Index cell = 0;
  if (scene.measured)
    figure.add(inputs[cell++], to_picture(scene.measurement, found.measurement_range), "measurement y");
  figure.add(inputs[cell++], to_picture(scene.x0, found.range), "mean x₀");
  for (Index k = 0; k < dims; ++k)
    figure.add(inputs[cell++], signed_picture(image_at(scene.directions, k)), "direction " + indexed('w', k));
  if (scene.truth) figure.add(inputs[cell], to_picture(*scene.truth, found.range), "truth x");

  Rect panel = stacked ? Rect{16, 210, 346, 352} : Rect{244, 52, 424, 400};
  for (const std::vector<Index>& axes : shown_axes(dims)) {
    const density::Grid shown = scene.grid.marginal(axes);
    Plot plot =
        detail::density_plot(shown, axes, found.view, scene.contours, std::ranges::max(shown.values()));
    for (const Landmark& landmark : found.landmarks)
      plot.letter(detail::position(shown, axes, landmark.v), landmark.letter, landmark.mode);
    if (found.truth) plot.marker(detail::position(shown, axes, *found.truth), "truth");
    figure.add(panel, std::move(plot));
    panel.x += panel.width + 12;
  }

  cell = 0;
  for (const Landmark& landmark : found.landmarks) {
    const Rect area = outputs[cell++];
    figure.add(area, to_picture(restoration(scene, landmark.v), found.range), landmark.caption,
               landmark.note);
    figure.draw([area, landmark](Canvas& canvas) {
      draw_badge(canvas, {area.x + 14, area.y + 14}, landmark.letter, landmark.mode);
    });
  }
  return figure;
}

inline void write_figure(const Path& png_or_svg, const Scene& scene) {
  scene_figure(scene).write(png_or_svg);
}

}  // namespace ppde::report
