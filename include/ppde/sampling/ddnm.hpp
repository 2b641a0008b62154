#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include "ppde/sampling/observation.hpp"
#include "ppde/sampling/prior.hpp"

namespace ppde::sampling {

struct DdnmOptions {
  Index steps = 100;
  double eta = 0.85;  ///< The share of each step's noise that is fresh, in amplitude.
  Index repeats = 1;  ///< Takes each step this often, adding its noise back in between ("time travel").
};

/// The denoising diffusion null-space model (Wang, Yu and Zhang, 2023), and its DDNM+ for a noisy image. Each
/// step replaces the measured part of the denoised image. The rest learns of the measurement only through the
/// denoiser, so the samples are approximate. It needs no gradients, and meets an exact measurement exactly.
template <Backend B>
class Ddnm {
 public:
  Ddnm(const Prior<B>& prior, const Task& task, const DdnmOptions& options = {})
      : Ddnm(prior, Observation<B>::of(task, prior.image), options) {}

  /// An observation with noise must measure every value itself: A = I.
  Ddnm(Prior<B> prior, Observation<B> observation, const DdnmOptions& options = {})
      : prior_(std::move(prior)),
        observation_(std::move(observation)),
        options_(options),
        sigmas_(prior_.descent(options.steps)) {
    require(observation_.inverse != nullptr,
            "DDNM needs a linear measurement with additive Gaussian noise, so neither clipping nor a gain: "
            "use DPS or an energy model");
    require(options.eta >= 0 && options.eta <= 1 && options.repeats >= 1,
            "DDNM needs an eta in 0 to 1, and at least one repeat");
    observation_.require_image(prior_.image);
  }

  Images sample(const Image& measurement, Index count, Key key = Key()) const {
    const Tensor<B> y = detail::read_measurement<B>(measurement, observation_.measurement);
    return detail::in_batches<B>(prior_.image, count, prior_.batch, key, [&](Index size, Key draws) {
      Tensor<B> noisy = prior_.start(size, draws.fold(0));
      for (Index i = 1; i < std::ssize(sigmas_); ++i) {
        const double sigma = sigmas_[i - 1], next = sigmas_[i];
        for (Index repeat = 0; repeat < options_.repeats; ++repeat) {
          const Key turn = draws.fold(i).fold(repeat);
          if (repeat > 0) noisy = with_noise(noisy, std::sqrt(sigma * sigma - next * next), turn.fold(0));
          noisy = step(noisy, y, sigma, next, turn.fold(1));
        }
      }
      return noisy;
    });
  }

 private:
  static Tensor<B> with_noise(const Tensor<B>& x, double sigma, Key key) {
    return add_scaled(x, sigma, normal<B>(x.shape(), key));
  }

  Tensor<B> step(const Tensor<B>& noisy, const Tensor<B>& y, double sigma, double next, Key key) const {
    const double noise = observation_.noise, old = next * std::sqrt(1 - options_.eta * options_.eta);
    // Until the diffusion is less noisy than the measurement, the measurement replaces all of the estimate.
    if (noise > 0 && next >= noise)
      return with_noise(observation_.agreeing(noisy, y), std::sqrt(next * next - noise * noise), key);
    const Tensor<B> clean = prior_.estimate(noisy, sigma).value();
    const Tensor<B> moved =
        noise > 0 ? add_scaled(clean, old / noise, observation_.inverse(observation_.residual(clean, y)))
                  : add_scaled(observation_.agreeing(clean, y), old / sigma, noisy - clean);
    return with_noise(moved, next * options_.eta, key);
  }

  Prior<B> prior_;
  Observation<B> observation_;
  DdnmOptions options_;
  std::vector<double> sigmas_;
};

}  // namespace ppde::sampling
