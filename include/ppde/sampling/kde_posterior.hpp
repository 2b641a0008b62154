#pragma once

#include <cmath>
#include <vector>

#include "ppde/density/kde.hpp"
#include "ppde/posterior/posterior.hpp"
#include "ppde/sampling/principal_plane.hpp"

namespace ppde::sampling {

/// Each sample's coordinates v in the plane, (count, dims).
inline Points coordinates(const Images& samples, const Plane& plane) {
  const Index dims = extent(plane.directions, 0), size = std::ssize(plane.x0);
  detail::require_samples(samples, dims);
  require(shape_of(samples) == detail::batch_of(extent(samples, 0), shape_of(plane.x0)) &&
              shape_of(plane.directions) == shape_of(samples).with(0, dims),
          "the samples ", shape_of(samples), " do not fit x0 ", shape_of(plane.x0), " and the directions ",
          shape_of(plane.directions), ": give images of one shape");
  require(detail::all_finite(plane.x0), "x0 holds a NaN or an infinity: mend it");
  for (Index j = 0; j < dims; ++j)
    for (Index k = 0; k <= j; ++k) {
      double product = 0;
      for (Index i = 0; i < size; ++i)
        product += double{plane.directions.data()[j * size + i]} * plane.directions.data()[k * size + i];
      require(std::abs(product - (j == k ? 1 : 0)) < 1e-3,
              "the directions must be orthonormal, but the product of ", j + 1, " and ", k + 1, " is ",
              product, ": orthonormalise them");
    }
  auto points = make_array<Points>(extent(samples, 0), dims);
  for (Index i = 0; i < extent(samples, 0); ++i)
    std::ranges::copy(project(plane.x0, plane.directions, image_at(samples, i)), &points(i, 0));
  return points;
}

/// A kernel density estimate of the samples in the plane. No truths have checked it, so its contours are not
/// calibrated: they hold their share of the estimate. The measurement is only carried along, for figures.
inline Posterior kde_posterior(const Image& measurement, const Images& samples, const Plane& plane,
                               const density::KdeOptions& options = {}, Index grid_size = 0) {
  const Points points = coordinates(samples, plane);
  const density::Kde kde(points, options);
  std::vector<double> sigma(kde.dims());
  for (Index k = 0; k < kde.dims(); ++k) {
    for (Index i = 0; i < extent(points, 0); ++i) sigma[k] += points(i, k) * points(i, k);
    sigma[k] = std::sqrt(sigma[k] / static_cast<double>(extent(points, 0)));
  }
  return Posterior({measurement, plane.x0, plane.directions, sigma,
                    [kde](const Points& v) { return kde.log_density(v); }, kde.grid(grid_size),
                    Calibration{}});
}

}  // namespace ppde::sampling
