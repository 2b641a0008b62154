#pragma once

#include <vector>

#include "ppde/core/array.hpp"

namespace ppde {

/// That a model may learn or be given, of which it shows the first few.
inline constexpr Index max_directions = 16;

/// x0 + Σ vₖ wₖ, for directions w of shape (K, channels, height, width).
inline Image back_project(Image x0, const Images& directions, const std::vector<double>& v) {
  require(std::ssize(v) == extent(directions, 0), "the subspace has ", extent(directions, 0),
          " dimensions, but the point has ", v.size());
  const float* direction = directions.data();
  for (const double amount : v)
    for (float& pixel : x0.storage()) pixel += static_cast<float>(amount * *direction++);
  return x0;
}

/// vₖ = wₖ · (image − x0)
inline std::vector<double> project(const Image& x0, const Images& directions, const Image& image) {
  require(image.shape() == x0.shape(), "the image to project must have the restoration's shape (",
          extent(x0, 0), ", ", extent(x0, 1), ", ", extent(x0, 2), ")");
  std::vector<double> v(directions.shape()[0]);
  const float* direction = directions.data();
  for (double& amount : v)
    for (std::size_t i = 0; i < image.size(); ++i)
      amount += (double{image.data()[i]} - x0.data()[i]) * *direction++;
  return v;
}

}  // namespace ppde
