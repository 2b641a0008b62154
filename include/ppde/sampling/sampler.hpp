#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <functional>

#include "ppde/core/random.hpp"
#include "ppde/tensor/xtensor.hpp"

namespace ppde::sampling {

/// Draws `count` images from the posterior given one measurement, both in the user's units. The same key
/// gives the same images.
template <class S>
concept Sampler = requires(const S sampler, Image measurement, Index count, Key key) {
  { sampler.sample(measurement, count, key) } -> std::same_as<Images>;
};

/// The most values that one call returns: 4 GiB.
inline constexpr Index max_sample_values = Index{1} << 30;

namespace detail {

template <class Array>
bool all_finite(const Array& array) {
  return std::ranges::all_of(array.storage(), [](auto x) { return std::isfinite(x); });
}

inline Shape batch_of(Index count, const Shape& image) { return {count, image[0], image[1], image[2]}; }

/// A copy of the measurement as a batch of one, (1, channels, height, width).
template <Backend B>
Tensor<B> read_measurement(const Image& measurement, const Shape& expected) {
  require(shape_of(measurement) == expected, "the measurement has shape ", shape_of(measurement),
          " but the sampler takes ", expected, " (channels, height, width): give one of that shape");
  require(all_finite(measurement), "the measurement holds a NaN or an infinity: mend it");
  return Tensor<B>(batch_of(1, expected), std::vector<typename B::Scalar>(
                                              measurement.data(), measurement.data() + measurement.size()));
}

/// Gathers draw(how many, key), in batches small enough to bound the networks' memory.
template <Backend B>
Images in_batches(const Shape& image, Index count, Index batch, Key key,
                  const std::function<Tensor<B>(Index, Key)>& draw) {
  require(count >= 1 && count <= max_sample_values / image.size(), "a sampler draws 1 to ",
          max_sample_values / image.size(), " such images at once, not ", count);
  auto samples = make_array<Images>(count, image[0], image[1], image[2]);
  for (Index first = 0; first < count; first += batch)
    std::ranges::copy(draw(std::min(batch, count - first), key.fold(first)).to_vector(),
                      samples.data() + first * image.size());
  require(all_finite(samples),
          "the sampler diverged: give a measurement in the training images' units, or take smaller steps");
  return samples;
}

}  // namespace detail
}  // namespace ppde::sampling
