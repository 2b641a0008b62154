#pragma once

// xtensor 0.26 moved its headers into folders.
#if __has_include(<xtensor/containers/xtensor.hpp>)
#include <xtensor/containers/xtensor.hpp>
#else
#include <xtensor/xtensor.hpp>
#endif

#include <algorithm>
#include <cstddef>

#include "ppde/core/config.hpp"
#include "ppde/core/error.hpp"

namespace ppde {

using Image = xt::xtensor<float, 3>;    ///< (channels, height, width)
using Images = xt::xtensor<float, 4>;   ///< (count, channels, height, width)
using Points = xt::xtensor<double, 2>;  ///< (count, dimensions)
using Values = xt::xtensor<double, 1>;

template <class Array>
Index extent(const Array& array, std::size_t axis) {
  return static_cast<Index>(array.shape()[axis]);
}

/// An uninitialised array, from signed extents.
template <class Array, class... Extents>
Array make_array(Extents... extents) {
  return Array(typename Array::shape_type{static_cast<std::size_t>(extents)...});
}

inline Image image_at(const Images& images, Index index) {
  require(index >= 0 && index < extent(images, 0), "there is no image ", index,
          ": the index must lie in 0 to ", extent(images, 0) - 1);
  auto image = make_array<Image>(extent(images, 1), extent(images, 2), extent(images, 3));
  std::copy_n(images.data() + static_cast<std::size_t>(index) * image.size(), image.size(), image.data());
  return image;
}

inline Image crop(const Image& image, Index top, Index left, Index height, Index width) {
  require(top >= 0 && left >= 0 && height <= extent(image, 1) - top && width <= extent(image, 2) - left,
          "a region of ", height, "×", width, " at row ", top, ", column ", left,
          " does not fit into an image of ", extent(image, 1), "×", extent(image, 2));
  auto region = make_array<Image>(extent(image, 0), height, width);
  for (Index c = 0; c < extent(image, 0); ++c)
    for (Index y = 0; y < height; ++y) std::copy_n(&image(c, top + y, left), width, &region(c, y, 0));
  return region;
}

}  // namespace ppde
