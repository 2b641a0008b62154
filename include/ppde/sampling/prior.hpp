#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "ppde/flow/dense_denoiser.hpp"
#include "ppde/flow/model.hpp"
#include "ppde/sampling/sampler.hpp"

namespace ppde::sampling {

/// A distribution of images, known by its denoiser. Everything is in the images' units.
template <Backend B>
struct Prior {
  Shape image;  ///< (channels, height, width)
  /// The mean of the clean images given rows of them with white noise of this standard deviation.
  std::function<Var<B>(const Var<B>& noisy, double sigma)> denoise;
  Tensor<B> mean;                  ///< One row.
  double spread;                   ///< The root-mean-square distance from it, per value.
  double least_noise, most_noise;  ///< That the denoiser knows.
  Index batch = 128;               ///< How many images it likes to be given at once.

  /// A diffusion's time at this noise, in which the usual schedule of linearly rising β takes even steps.
  double time_of(double sigma) const { return std::sqrt(std::log1p(std::pow(sigma / spread, 2))); }

  /// `steps` noise levels from the most to the least, and then 0.
  std::vector<double> descent(Index steps) const {
    require(steps >= 2 && steps <= 100'000, "a diffusion sampler takes 2 to 100000 steps, not ", steps);
    std::vector<double> sigmas(steps + 1);
    for (Index i = 0; i < steps; ++i) {
      const double time = std::lerp(time_of(most_noise), time_of(least_noise),
                                    static_cast<double>(i) / static_cast<double>(steps - 1));
      sigmas[i] = spread * std::sqrt(std::expm1(time * time));
    }
    return sigmas;
  }

  /// Images (count, channels, height, width) under the most noise, where little but the mean is left.
  Tensor<B> start(Index count, Key key) const {
    return (affine(normal<B>({count, image.size()}, key), most_noise) + mean)
        .reshaped(detail::batch_of(count, image));
  }

  /// `denoise`, for a batch of any shape.
  Var<B> estimate(const Var<B>& noisy, double sigma) const {
    return reshape(denoise(flatten(noisy), sigma), noisy.shape());
  }
};

template <Backend B>
Prior<B> prior_of(const flow::DenseDenoiser<B>& denoiser) {
  return {denoiser.image(),     denoiser, denoiser.mean(), denoiser.spread(), denoiser.least_noise(),
          denoiser.most_noise()};
}

/// From a score in the given axes, by Tweedie's formula.
template <Backend B, flow::Score<B> S>
Prior<B> prior_of(const S& score, const flow::Axes<B>& axes, const flow::ExponentialSchedule& schedule,
                  const Shape& image) {
  require(image.rank() == 3, "a sampler needs a flow of images, and this one has examples of shape ", image);
  require(
      std::ranges::min(schedule.rates) == std::ranges::max(schedule.rates),
      "a reducing flow knows only noise that differs between axes: train one that preserves all dimensions");
  const double scale = axes.scale.at(0);
  const Var<B> mean = flow::detail::tabulated<B>({1, axes.dims()}, [&](Index i) { return axes.mean[i]; });
  const auto denoise = [=, to_axes = transpose(axes.basis), to_pixels = axes.basis](const Var<B>& noisy,
                                                                                    double sigma) {
    const double noise = std::pow(sigma / scale, 2);
    const Var<B> points = transpose(matmul(affine(noisy - mean, 1 / scale), Var<B>(to_axes)));
    const Var<B> slope =
        score(points, schedule.at(std::log(noise / schedule.first_noise) / schedule.rates[0]));
    return noisy + affine(matmul(transpose(slope), Var<B>(to_pixels)), noise * scale);
  };
  const auto sigma_at = [&](double t) { return scale * std::sqrt(schedule.at(t).axes[0].noise); };
  return {image, denoise, mean.value(), scale, sigma_at(0), sigma_at(schedule.end), score.batch()};
}

/// From a flow of images that preserves all dimensions, such as an ImageFlow.
template <Backend B, class Net>
Prior<B> prior_of(const flow::Model<B, Net>& model) {
  return prior_of(model.score(), model.axes(), model.schedule(), model.example());
}

}  // namespace ppde::sampling
