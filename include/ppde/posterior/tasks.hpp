#pragma once

#include <array>
#include <optional>
#include <variant>

#include "ppde/core/array.hpp"
#include "ppde/posterior/problem.hpp"
#include "ppde/tensor/bicubic.hpp"
#include "ppde/tensor/random.hpp"
#include "ppde/tensor/reduce.hpp"

namespace ppde {

/// Makes measurements from clean images (n, h, w, c), in the user's units. `geometry` gets that of plain
/// images and returns it with what the measurement changes. `describe` has at least a "name". One that draws
/// nothing at random may say so with `bool repeats() const`, which lets training remember its restorations.
template <class D, class B>
concept Degradation = requires(const D degradation, Geometry plain, Tensor<B> clean, Key key) {
  { degradation.geometry(plain) } -> std::same_as<Geometry>;
  { degradation.describe() } -> std::same_as<Json>;
  { degradation(clean, key) } -> std::same_as<Tensor<B>>;
};

struct Inpaint {
  xt::xtensor<bool, 2> hole;  ///< True where pixels are hidden.

  /// A hole of `height` × `width` from (top, left), in images shaped as `like`.
  static Inpaint rectangle(const Images& like, Index top, Index left, Index height, Index width) {
    return rectangle(Geometry{1, extent(like, 2), extent(like, 3)}, top, left, height, width);
  }
  static Inpaint rectangle(const Geometry& like, Index top, Index left, Index height, Index width) {
    const Index rows = like.height, cols = like.width;
    require(top >= 0 && left >= 0 && height > 0 && width > 0 && height <= rows - top && width <= cols - left,
            "a hole of ", height, "×", width, " at row ", top, ", column ", left,
            " does not fit into images of ", rows, "×", cols);
    Inpaint task{make_array<xt::xtensor<bool, 2>>(rows, cols)};
    for (Index y = 0; y < rows; ++y)
      for (Index x = 0; x < cols; ++x)
        task.hole(y, x) = y >= top && y < top + height && x >= left && x < left + width;
    return task;
  }

  Geometry geometry(Geometry plain) const {
    require(extent(hole, 0) == plain.height && extent(hole, 1) == plain.width, "the mask is ",
            extent(hole, 0), "×", extent(hole, 1), " but the images are ", plain.height, "×", plain.width);
    plain.hole.assign(hole.data(), hole.data() + hole.size());
    return plain;
  }
  Json describe() const { return {{"name", "inpaint"}}; }
  bool repeats() const { return true; }

  /// Models blank the hole in every measurement that they read, so there is nothing to do here.
  template <Backend B>
  Tensor<B> operator()(const Tensor<B>& clean, Key /*key*/) const {
    return clean;
  }
};

/// Adds Gaussian noise of variance sigma² + gain × value; the gain imitates a camera's photon noise.
struct Denoise {
  double sigma = 1, gain = 0;
  std::optional<std::array<double, 2>> clip{};

  Geometry geometry(Geometry plain) const {
    require(sigma >= 0 && gain >= 0 && sigma + gain > 0 && std::isfinite(sigma + gain),
            "the noise level must be a positive number");
    require(!clip || (*clip)[0] < (*clip)[1], "the clipping range must run from low to high");
    return plain;
  }
  Json describe() const {
    return {{"name", "denoise"}, {"sigma", sigma}, {"gain", gain}, {"clip", clip ? Json(*clip) : Json()}};
  }

  template <Backend B>
  Tensor<B> operator()(const Tensor<B>& clean, Key key) const {
    using T = typename B::Scalar;
    const Tensor<B> noise = normal<B>(clean.shape(), key);
    const Tensor<B> noisy =
        gain == 0 ? add_scaled(clean, sigma, noise)
                  : clean + noise * map(fn::Sqrt{}, affine(map(fn::Relu{}, clean), gain, sigma * sigma));
    return clip ? map(fn::Clamp<T>{static_cast<T>((*clip)[0]), static_cast<T>((*clip)[1])}, noisy) : noisy;
  }
};

/// Measures the mean of the channels.
struct Colorize {
  Geometry geometry(Geometry plain) const {
    require(plain.channels > 1, "colorize needs colour images, and these have one channel");
    plain.measured_channels = 1, plain.grey_is_known = true;
    return plain;
  }
  Json describe() const { return {{"name", "colorize"}}; }
  bool repeats() const { return true; }

  template <Backend B>
  Tensor<B> operator()(const Tensor<B>& clean, Key /*key*/) const {
    return affine(sum(clean, 3), 1 / static_cast<double>(clean.extent(3)));
  }
};

/// Measures a bicubic reduction.
struct Upscale {
  Index factor = 4;

  Geometry geometry(Geometry plain) const {
    require(factor >= 2 && factor <= 32, "the factor of upscale must lie in 2 to 32, not ", factor);
    plain.factor = factor;
    return plain;
  }
  Json describe() const { return {{"name", "upscale"}, {"factor", factor}}; }
  bool repeats() const { return true; }

  template <Backend B>
  Tensor<B> operator()(const Tensor<B>& clean, Key /*key*/) const {
    return bicubic_reduce(bicubic_reduce(clean, 1, factor), 2, factor);
  }
};

/// Any of the built-in degradations, chosen at run time.
struct Task {
  std::variant<Inpaint, Denoise, Colorize, Upscale> choice;

  /// The one that a model was trained with.
  static Task of(const Problem& problem) {
    const Json& task = problem.task;
    const Geometry& geometry = problem.geometry;
    const std::string name = task.at("name");
    if (name == "colorize") return {Colorize{}};
    if (name == "upscale") return {Upscale{geometry.factor}};
    if (name == "denoise") {
      Denoise denoise{task.at("sigma"), task.at("gain")};
      if (!task.at("clip").is_null()) denoise.clip = task.at("clip").get<std::array<double, 2>>();
      return {denoise};
    }
    require(name == "inpaint", "a model for the task \"", name,
            "\" cannot make measurements itself: give it the inputs as well");
    Inpaint inpaint{make_array<xt::xtensor<bool, 2>>(geometry.height, geometry.width)};
    std::copy(geometry.hole.begin(), geometry.hole.end(), inpaint.hole.data());
    return {inpaint};
  }

  Geometry geometry(const Geometry& plain) const {
    return std::visit([&](const auto& task) { return task.geometry(plain); }, choice);
  }
  Json describe() const {
    return std::visit([](const auto& task) { return task.describe(); }, choice);
  }
  bool repeats() const { return !std::holds_alternative<Denoise>(choice); }
  template <Backend B>
  Tensor<B> operator()(const Tensor<B>& clean, Key key) const {
    return std::visit([&](const auto& task) { return task(clean, key); }, choice);
  }
};

}  // namespace ppde
