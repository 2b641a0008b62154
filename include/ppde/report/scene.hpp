#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "ppde/core/projection.hpp"
#include "ppde/density/grid.hpp"
#include "ppde/report/picture.hpp"

namespace ppde::report {

struct Contour {
  double label;                      ///< The probability that it promises: 0.5, 0.8, 0.9 or 0.98.
  double mass;                       ///< The grid's mass that it encloses, after calibration.
  std::optional<double> coverage{};  ///< The share of held-out truths that fell inside.
};

inline std::vector<Contour> uncalibrated_contours() {
  return {{0.5, 0.5}, {0.8, 0.8}, {0.9, 0.9}, {0.98, 0.98}};
}

/// One input's projected posterior, with everything that is shown beside it.
struct Scene {
  std::string title;
  Image measurement;  ///< May differ from x0 in size and channels.
  Image x0;
  Images directions;  ///< (K, C, H, W), orthonormal.
  density::Grid grid;
  std::vector<Contour> contours;      ///< From the innermost outwards.
  std::vector<double> sigma;          ///< Of the axis-aligned Gaussian at v = 0.
  std::optional<double> explained{};  ///< The share of the held-out squared error inside this subspace.
  std::optional<Image> truth{};
  std::optional<DisplayRange> display_range{};  ///< Chosen from the images unless set.
  bool measured = true;  ///< If false, `measurement` is only a thumbnail, and is not shown as y.
};

inline void validate(const Scene& scene) {
  const auto need = [&](bool condition, const auto&... parts) {
    require(condition, "cannot show \"", scene.title, "\": ", parts...);
  };
  const auto need_pixels = [&](const auto& image, const char* name) {
    need(image.size() > 0, name, " must have pixels");
    need(std::ranges::all_of(image.storage(), [](float x) { return std::isfinite(x); }), name,
         " must be finite");
  };
  const Index dims = scene.grid.dims();
  need_pixels(scene.measurement, "the measurement");
  need_pixels(scene.x0, "x0");
  need_pixels(scene.directions, "the directions");
  need(extent(scene.directions, 0) == dims, "the grid has ", dims, " dimensions but there are ",
       extent(scene.directions, 0), " directions");
  need(std::equal(scene.x0.shape().begin(), scene.x0.shape().end(), scene.directions.shape().begin() + 1),
       "each direction must have the shape of x0");
  if (scene.truth) {
    need(scene.truth->shape() == scene.x0.shape(), "the truth must have the shape of x0");
    need_pixels(*scene.truth, "the truth");
  }
  need(std::ssize(scene.sigma) == dims &&
           std::ranges::all_of(scene.sigma, [](double s) { return s > 0 && std::isfinite(s); }),
       "sigma must hold one positive number for each direction");
  double inner = 0;
  for (const Contour& contour : scene.contours) {
    need(contour.label > inner && contour.label < 1, "the contours' labels must rise between 0 and 1");
    need(contour.mass >= 0 && contour.mass <= 1, "the contours' masses must lie in 0 to 1");
    inner = contour.label;
  }
  if (const auto& range = scene.display_range)
    need(range->first < range->second && std::isfinite(range->second - range->first),
         "the display range must be finite and rise");
}

/// x0 + Σ v_k w_k.
inline Image restoration(const Scene& scene, const density::Point& v) {
  return back_project(scene.x0, scene.directions, v);
}

/// Where the truth lies in the subspace: v_k = w_k · (x − x0).
inline std::optional<density::Point> projected_truth(const Scene& scene) {
  if (!scene.truth) return std::nullopt;
  return project(scene.x0, scene.directions, *scene.truth);
}

namespace detail {

inline std::vector<float> values_of(const Image& image) {
  return {image.data(), image.data() + image.size()};
}

}  // namespace detail

/// The scene's own; else 0 to 1, if that suits x0; else one that shows the truth and the restorations
/// within two sigmas.
inline DisplayRange display_range(const Scene& scene) {
  if (scene.display_range) return *scene.display_range;
  if (suits({0, 1}, bulk(detail::values_of(scene.x0)))) return {0, 1};
  std::vector<float> values = detail::values_of(scene.truth.value_or(scene.x0));
  for (std::size_t k = 0; k < scene.sigma.size(); ++k) {
    for (const double sigmas : {-2, 2}) {
      density::Point v(scene.sigma.size());
      v[k] = sigmas * scene.sigma[k];
      const Image image = restoration(scene, v);
      values.insert(values.end(), image.data(), image.data() + image.size());
    }
  }
  auto [low, high] = bulk(std::move(values));
  // A straight line through images that are never negative overshoots below 0, which is still black.
  if (std::ranges::min(scene.x0.storage()) >= 0 && low < 0 && high > 0) low = 0;
  return fitting_range({low, high});
}

/// The restorations' range, unless the measurement is in other units or much dimmer.
inline DisplayRange measurement_range(const Scene& scene, DisplayRange restorations) {
  return fitting_range(bulk(detail::values_of(scene.measurement)), restorations);
}

}  // namespace ppde::report
