#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ppde/report/scene_figure.hpp"

namespace ppde::report {

using NamedGrid = std::pair<std::string, density::Grid>;

/// Densities over one subspace on the same axes and scale, each with the truth's NLL.
inline std::vector<Plot> comparison_plots(const std::vector<NamedGrid>& grids,
                                          const std::optional<density::Point>& truth = {}) {
  require(!grids.empty(), "a comparison needs at least one density");
  const Index dims = grids[0].second.dims();
  require(!truth || (std::ssize(*truth) == dims &&
                     std::ranges::all_of(*truth, [](double x) { return std::isfinite(x); })),
          "the truth must have ", dims, " finite coordinates");
  View view(dims, {HUGE_VAL, -HUGE_VAL});
  for (const auto& [name, grid] : grids) {
    require(grid.dims() == dims, "cannot compare \"", name, "\", of ", grid.dims(),
            " dimensions, with a density of ", dims);
    const View own = view_of(grid, 0.985, truth);
    for (Index k = 0; k < dims; ++k)
      view[k] = {std::min(view[k].low, own[k].low), std::max(view[k].high, own[k].high)};
  }

  std::vector<Plot> plots;
  for (const std::vector<Index>& axes : shown_axes(dims)) {
    std::vector<density::Grid> shown;
    double peak = 0;
    for (const NamedGrid& named : grids)
      peak = std::max(peak, std::ranges::max(shown.emplace_back(named.second.marginal(axes)).values()));
    for (std::size_t i = 0; i < grids.size(); ++i) {
      Plot& plot =
          plots.emplace_back(detail::density_plot(shown[i], axes, view, uncalibrated_contours(), peak));
      plot.title = grids[i].first;
      if (!truth) continue;
      plot.marker(detail::position(shown[i], axes, *truth), "truth");
      const double density = grids[i].second.density(*truth);
      plot.title += density > 0 ? "  ·  NLL " + numeral(-std::log(density), 3) : "  ·  truth off the grid";
    }
  }
  return plots;
}

/// Those plots side by side.
inline void write_comparison(const Path& path, const std::vector<NamedGrid>& grids,
                             const std::optional<density::Point>& truth = {}) {
  Figure(comparison_plots(grids, truth), std::ssize(grids), 340, 360).write(path);
}

/// One panel for each stage of training. A loss that falls by a factor of 20 gets a logarithmic axis.
inline void write_training_curves(const Path& path,
                                  const std::vector<std::pair<std::string, std::vector<Curve>>>& stages) {
  std::vector<Plot> plots;
  for (const auto& [name, curves] : stages) {
    Plot& plot = plots.emplace_back(name, "step", "loss");
    double low = HUGE_VAL, high = -HUGE_VAL;
    Index series = 0;
    for (const Curve& curve : curves) {
      const Colour colour = series_colour(series++);
      plot.curve(curve, Stroke{colour});
      if (curve.x.size() <= 30) plot.scatter({"", curve.x, curve.y}, colour);
      for (const double loss : curve.y) {
        low = std::min(low, loss);
        high = std::max(high, loss);
      }
    }
    plot.log_y = low > 0 && high > 20 * low;
  }
  Figure(std::move(plots), std::min<Index>(std::ssize(stages), 3), 360, 300).write(path);
}

/// Each curve has the contours' promised probabilities as x and the observed shares as y, from 0 to 1.
inline void write_coverage_curve(const Path& path, const std::vector<Curve>& nominal_against_observed) {
  Plot plot("Coverage", "probability promised by the contour", "share of truths inside");
  plot.x_range = plot.y_range = Interval{0, 1};
  plot.equal_units = true;
  plot.line({0, 0}, {1, 1}, "calibrated");
  Index series = 0;
  for (const Curve& curve : nominal_against_observed) {
    for (const auto* shares : {&curve.x, &curve.y})
      for (const double share : *shares)
        require(share >= 0 && share <= 1, "the coverage of \"", curve.label, "\" must lie in 0 to 1, not ",
                share);
    const Colour colour = series_colour(series++);
    plot.curve(curve, Stroke{colour, 2});
    if (curve.x.size() <= 30) plot.scatter({"", curve.x, curve.y}, colour, 3);
  }
  Figure({plot}, 1, 420, 436).write(path);
}

}  // namespace ppde::report
