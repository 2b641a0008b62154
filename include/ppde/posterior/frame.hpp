#pragma once

#include <vector>

#include "ppde/autodiff.hpp"
#include "ppde/posterior/problem.hpp"

namespace ppde {

/// Carries images between the user's units and the networks'. Images here are (n, h, w, c).
template <Backend B>
class Frame {
  using T = typename B::Scalar;

 public:
  explicit Frame(const Problem& problem)
      : geometry_(problem.geometry),
        image_(problem.image_units),
        measurement_(problem.measurement_units),
        direction_size_(problem.direction_size) {
    if (geometry_.hole.empty()) return;
    std::vector<T> flags;
    for (const bool hidden : geometry_.hole)
      flags.insert(flags.end(), static_cast<std::size_t>(geometry_.channels), hidden ? 1 : 0);
    unknown_ = {{geometry_.height, geometry_.width, geometry_.channels}, flags};
    seen_ = affine(unknown_, -1, 1);
  }

  const Geometry& geometry() const { return geometry_; }

  Tensor<B> read_image(const Tensor<B>& x) const { return normalised(x, image_); }
  Tensor<B> write_image(const Tensor<B>& x) const { return affine(x, image_.scale, image_.offset); }

  /// At the image's size, and blank in the hole, whatever the user's file holds there.
  Tensor<B> read_measurement(const Tensor<B>& measurement) const {
    const Tensor<B> y = normalised(measurement, measurement_);
    if (geometry_.factor > 1) return upsample(Var<B>(y), geometry_.factor).value();
    return seen_ ? y * seen_ : y;
  }

  /// The same, followed by the channels of the user's restoration and directions, if there are any.
  Tensor<B> read_measurement(const Tensor<B>& measurement, const Tensor<B>& given) const {
    Tensor<B> y = read_measurement(measurement);
    if (geometry_.given == 0) return y;
    const Index channels = geometry_.channels;
    Tensor<B> restored = concat(3, y, read_image(slice(given, 3, 0, channels)));
    if (geometry_.given == 1) return restored;
    return concat(3, restored,
                  affine(slice(given, 3, channels, given.extent(3) - channels), 1 / direction_size_));
  }

  /// The measurement with its hole blanked, in the user's units.
  Tensor<B> shown_measurement(const Tensor<B>& measurement) const {
    return seen_ ? measurement * seen_ + affine(unknown_, measurement_.offset) : measurement;
  }

  /// Projects changes (…, h, w, c) onto what the measurement leaves unknown.
  Var<B> unknown_part(Var<B> change) const {
    if (unknown_) change = change * Var<B>(unknown_);
    if (geometry_.grey_is_known)
      change = change - affine(sum(change, -1), 1 / static_cast<double>(geometry_.channels));
    return change;
  }

 private:
  // In two steps, so that a large offset costs no precision.
  static Tensor<B> normalised(const Tensor<B>& x, Units units) {
    return affine(affine(x, 1, -units.offset), 1 / units.scale);
  }

  Geometry geometry_;
  Units image_, measurement_;
  double direction_size_;
  Tensor<B> unknown_, seen_;
};

}  // namespace ppde
