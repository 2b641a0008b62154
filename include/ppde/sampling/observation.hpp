#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <variant>
#include <vector>

#include "ppde/density/matrix.hpp"
#include "ppde/flow/score.hpp"
#include "ppde/posterior/tasks.hpp"
#include "ppde/tensor/bicubic.hpp"

namespace ppde::sampling {

/// A degradation y = A x + noise, as samplers need to know it. Tensors are (count, channels, height, width),
/// and `y` may have a count of 1. Fill one in for a degradation of your own.
template <Backend B>
struct Observation {
  using Map = std::function<Tensor<B>(const Tensor<B>&)>;

  Shape image, measurement;
  std::function<Tensor<B>(const Tensor<B>& x, const Tensor<B>& y)> residual;  ///< y − A x
  Map adjoint;                                                                ///< Aᵀ
  Map inverse;       ///< A's pseudo-inverse. Empty if the noise is not additive and Gaussian.
  double noise = 0;  ///< Its standard deviation.

  /// The images nearest to x that the noise-free measurement y allows.
  Tensor<B> agreeing(const Tensor<B>& x, const Tensor<B>& y) const { return x + inverse(residual(x, y)); }

  void require_image(const Shape& prior) const {
    require(image == prior, "the observation is of images ", image, " but the prior has ", prior,
            ": make them for one shape");
  }

  /// Of a built-in task, on images of (channels, height, width).
  static Observation of(const Task& task, const Shape& image) {
    const Geometry geometry = task.geometry({image[0], image[1], image[2]});
    geometry.validate();
    if (const auto* denoise = std::get_if<Denoise>(&task.choice)) return noisy(image, *denoise);
    return geometry.constrains() ? exact_part(geometry) : reduced(geometry);
  }

  /// What a geometry says is measured exactly: the pixels around a hole, or the mean of the channels.
  static Observation exact_part(const Geometry& geometry) {
    require(geometry.grey_is_known == geometry.hole.empty(),
            "a sampler's task may have a hole or a known grey image, but not both");
    if (geometry.grey_is_known) {
      const double share = 1 / static_cast<double>(geometry.channels);
      const Tensor<B> ones = full<B>({geometry.channels, 1, 1}, 1);
      return {geometry.image(), geometry.measurement(),
              [=](const Tensor<B>& x, const Tensor<B>& y) { return y - affine(sum(x, 1), share); },
              [=](const Tensor<B>& r) { return affine(r, share) * ones; },
              [=](const Tensor<B>& r) { return r * ones; }};
    }
    const Tensor<B> seen = flow::detail::tabulated<B>({geometry.height, geometry.width}, [&](Index i) {
                             return geometry.hole[i] ? 0 : 1;
                           }).value();
    const Map mask = [=](const Tensor<B>& r) { return r * seen; };
    return {geometry.image(), geometry.measurement(),
            [=](const Tensor<B>& x, const Tensor<B>& y) { return mask(y - x); }, mask, mask};
  }

 private:
  static Observation noisy(const Shape& image, const Denoise& task) {
    const Map same = [](const Tensor<B>& r) { return r; };
    Observation observation{image,
                            image,
                            [](const Tensor<B>& x, const Tensor<B>& y) { return y - x; },
                            same,
                            task.clip || task.gain > 0 ? Map() : same,
                            task.sigma};
    if (task.clip)
      observation.residual = [task](const Tensor<B>& x, const Tensor<B>& y) {
        const auto means = x.to_vector(), measured = y.to_vector();
        return flow::detail::tabulated<B>(x.shape(),
                                          [&](Index i) {
                                            return expected_noise(task, means[i],
                                                                  measured[i % std::ssize(measured)]);
                                          })
            .value();
      };
    return observation;
  }

  /// Where y was clipped the noise is known only to reach the bound, so this is the mean of its tail.
  static double expected_noise(const Denoise& task, double x, double y) {
    // Measurements are stored as floats, and so are the bounds that they were clipped to.
    const double side = y <= static_cast<float>((*task.clip)[0])   ? -1
                        : y >= static_cast<float>((*task.clip)[1]) ? 1
                                                                   : 0;
    if (side == 0) return y - x;
    const double deviation = std::sqrt(task.sigma * task.sigma + task.gain * std::max(x, 0.));
    const double gap = side * (y - x), z = gap / deviation;
    if (!(std::abs(z) < 30)) return side * std::max(gap, 0.);
    return side * deviation * std::sqrt(2 / std::numbers::pi) * std::exp(-z * z / 2) /
           std::erfc(z / std::numbers::sqrt2);
  }

  /// The bicubic reduction acts on rows and columns apart, so it and its inverse are pairs of small matrices.
  static Observation reduced(const Geometry& geometry) {
    const auto reduction = [&](Index length) {
      const auto identity =
          flow::detail::tabulated<B>({length, length}, [&](Index i) { return i % (length + 1) == 0; });
      return bicubic_reduce(identity.value(), 1, geometry.factor);
    };
    const auto on_both_axes = [](const Tensor<B>& down, const Tensor<B>& across) -> Map {
      return [=](const Tensor<B>& x) { return transpose(matmul(transpose(matmul(x, across)), down)); };
    };
    const Tensor<B> down = reduction(geometry.height), across = reduction(geometry.width);
    return {geometry.image(), geometry.measurement(),
            [reduce = on_both_axes(down, across)](const Tensor<B>& x, const Tensor<B>& y) {
              return y - reduce(x);
            },
            on_both_axes(transpose(down), transpose(across)),
            on_both_axes(pseudo_inverse(down), pseudo_inverse(across))};
  }

  /// (MᵀM)⁻¹ Mᵀ, for a matrix with independent columns.
  static Tensor<B> pseudo_inverse(const Tensor<B>& matrix) {
    const Index rows = matrix.extent(0), cols = matrix.extent(1);
    const auto doubles = [](const auto& values) { return std::vector<double>(values.begin(), values.end()); };
    std::vector<double> solved = doubles(matrix.to_vector()), factor(cols * cols);
    density::detail::cholesky(doubles(matmul(transpose(matrix), matrix).to_vector()).data(), cols,
                              factor.data());
    for (Index row = 0; row < rows; ++row) {
      density::detail::whiten(factor.data(), cols, &solved[row * cols]);
      density::detail::back_substitute(factor.data(), cols, &solved[row * cols]);
    }
    return transpose(flow::detail::tabulated<B>({rows, cols}, [&](Index i) { return solved[i]; }).value());
  }
};

}  // namespace ppde::sampling
