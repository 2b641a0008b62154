#pragma once

#include <algorithm>
#include <vector>

#include "ppde/core/projection.hpp"
#include "ppde/nn/signature.hpp"
#include "ppde/train/archive.hpp"

namespace ppde {

/// How a measurement relates to its image. The restorer and the directions change only what it leaves
/// unknown.
struct Geometry {
  /// Training keeps about 2 kB for each pixel of an example.
  static constexpr Index max_pixels = Index{1} << 20, max_channels = 64;

  Index channels = 1, height = 1, width = 1;
  Index measured_channels = channels;
  Index factor = 1;            ///< The image is this many times as high and as wide as its measurement.
  std::vector<bool> hole{};    ///< Row by row. If not empty, all other pixels are measured exactly.
  bool grey_is_known = false;  ///< The mean over the channels is measured exactly.
  bool same_units = true;      ///< The measurement is a first guess at the image.
  Index given = 0;  ///< Images that the user brings with each measurement: a restoration, then directions.

  /// Both as (channels, height, width).
  Shape image() const { return {channels, height, width}; }
  Shape measurement() const { return {measured_channels, height / factor, width / factor}; }
  bool constrains() const { return grey_is_known || !hole.empty(); }

  /// The dimension of what is unknown.
  Index rank() const {
    return (hole.empty() ? height * width : std::ranges::count(hole, true)) *
           (grey_is_known ? channels - 1 : channels);
  }

  nn::Planes unknown_planes() const {
    return {height, width, std::vector(static_cast<std::size_t>(channels), hole)};
  }
  nn::Planes measured_planes() const {
    std::vector<bool> seen = hole;
    seen.flip();
    return {height, width, std::vector(static_cast<std::size_t>(measured_channels), seen),
            factor > 1 ? measured_channels : 0, factor};
  }

  void validate() const {
    const Index deepest = std::max(channels, measured_channels);
    require(std::min({channels, measured_channels, height, width, factor}) >= 1,
            "images need at least one pixel and one channel");
    require(height <= max_pixels / width, "images of ", height, "×", width, " are over the limit of ",
            max_pixels, " pixels: take patches");
    require(deepest <= max_channels, "an image may have at most ", max_channels, " channels, not ", deepest);
    require(height % factor == 0 && width % factor == 0, "images of ", height, "×", width,
            " do not divide by the factor ", factor, ": crop them");
    require(given >= 0 && given <= 1 + max_directions, "at most ", max_directions,
            " directions can be given");
    require(hole.empty() || std::ssize(hole) == height * width,
            "the hole's mask does not have the images' size");
    require(hole.empty() || std::ranges::count(hole, false) > 0,
            "the hole covers the whole image: leave some pixels to measure");
  }

  bool operator==(const Geometry&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Geometry, channels, height, width, measured_channels, factor, hole,
                                   grey_is_known, same_units, given)

/// Networks see (value − offset) / scale.
struct Units {
  double offset = 0, scale = 1;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Units, offset, scale)

struct Problem {
  Json task;  ///< The degradation's own description, with its "name".
  Geometry geometry;
  Units image_units, measurement_units;
  Index dims = 2;
  double direction_size = 0;  ///< Networks see given directions divided by this.
  Index patch = 0;            ///< The side of the patches that it learned from, or 0 for whole images.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Problem, task, geometry, image_units, measurement_units, dims,
                                   direction_size, patch)

}  // namespace ppde
