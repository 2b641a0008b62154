#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include "ppde/sampling/observation.hpp"
#include "ppde/sampling/prior.hpp"

namespace ppde::sampling {

struct DpsOptions {
  Index steps = 100;
  /// The measurement's pull per unit of diffusion time, so that it means the same for any number of steps.
  double guidance = 12;
};

/// Diffusion posterior sampling (Chung et al., 2023). Each ancestral step of the prior is followed by one
/// down the gradient of ‖y − A x̂‖, through the denoiser that gives x̂. That stands in for the likelihood of a
/// noisy image, so the samples are approximate, and `guidance` needs tuning for each task.
template <Backend B>
class Dps {
 public:
  Dps(const Prior<B>& prior, const Task& task, const DpsOptions& options = {})
      : Dps(prior, Observation<B>::of(task, prior.image), options) {}

  Dps(Prior<B> prior, Observation<B> observation, const DpsOptions& options = {})
      : prior_(std::move(prior)),
        observation_(std::move(observation)),
        sigmas_(prior_.descent(options.steps)),
        pull_(options.guidance * (prior_.time_of(sigmas_[0]) - prior_.time_of(sigmas_[1]))) {
    require(options.guidance >= 0 && std::isfinite(options.guidance),
            "DPS's guidance must be finite and not negative");
    observation_.require_image(prior_.image);
  }

  Images sample(const Image& measurement, Index count, Key key = Key()) const {
    const Tensor<B> y = detail::read_measurement<B>(measurement, observation_.measurement);
    return detail::in_batches<B>(prior_.image, count, prior_.batch, key, [&](Index size, Key draws) {
      Tensor<B> noisy = prior_.start(size, draws.fold(0));
      for (Index i = 1; i < std::ssize(sigmas_); ++i)
        noisy = step(noisy, y, sigmas_[i - 1], sigmas_[i], draws.fold(i));
      return noisy;
    });
  }

 private:
  /// Aᵀ r / ‖r‖ for each image: the direction in which its misfit falls.
  Tensor<B> downhill(const Tensor<B>& clean, const Tensor<B>& y) const {
    const Tensor<B> r = affine(observation_.residual(clean, y), 1 / prior_.spread);
    const Tensor<B> length = map(fn::Sqrt{}, affine(sum((r * r).flattened(), 1), 1, 1e-20));
    return observation_.adjoint(r / length.reshaped({r.extent(0), 1, 1, 1}));
  }

  Tensor<B> step(const Tensor<B>& noisy, const Tensor<B>& y, double sigma, double next, Key key) const {
    Tensor<B> clean;
    const Tensor<B> gradient = value_and_gradient(
                                   [&](const Var<B>& input) {
                                     const Var<B> estimate = prior_.estimate(input, sigma);
                                     clean = estimate.value();
                                     return estimate * Var<B>(downhill(clean, y));
                                   },
                                   noisy)
                                   .gradient;
    const double kept = std::pow(next / sigma, 2), spread = prior_.spread;
    const Tensor<B> ancestor = add_scaled(add_scaled(clean, kept, noisy - clean), next * std::sqrt(1 - kept),
                                          normal<B>(noisy.shape(), key));
    // The published step is constant for images scaled to unit variance, which ours are not.
    return add_scaled(ancestor, pull_ * (spread + sigma * sigma / spread), gradient);
  }

  Prior<B> prior_;
  Observation<B> observation_;
  std::vector<double> sigmas_;
  double pull_;
};

}  // namespace ppde::sampling
