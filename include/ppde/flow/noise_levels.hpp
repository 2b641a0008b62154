#pragma once

#include <cmath>
#include <vector>

#include "ppde/flow/denoiser.hpp"

namespace ppde::flow::detail {

/// What a dense network is told of the noise on its input, with one row for each level.
template <Backend B>
struct NoiseLevels {
  static constexpr Index time_features = 8;

  Tensor<B> sigma, time;
  Tensor<B> signal;  ///< The share ξ / (ξ + σ²) of each axis's variance that is not noise.

  NoiseLevels rows(const Indices<B>& levels) const {
    return {take(sigma, 0, levels), take(time, 0, levels), take(signal, 0, levels)};
  }
};

/// Standard deviations of noise, evenly spaced in their logarithm, on axes with these variances.
struct NoiseRange {
  double least, most;
  std::vector<double> variances;

  /// The levels at `count` shares of the range, from `first` to `last`.
  template <Backend B>
  NoiseLevels<B> levels(Index count, double first = 0, double last = 1) const {
    constexpr Index features = NoiseLevels<B>::time_features;
    const Index axes = std::ssize(variances);
    const auto share = [&](Index level) {
      return std::lerp(first, last,
                       static_cast<double>(level) / static_cast<double>(std::max<Index>(count - 1, 1)));
    };
    const auto sigma = [&](Index level) { return least * std::pow(most / least, share(level)); };
    return {tabulated<B>({count, 1}, sigma).value(),
            tabulated<B>({count, features},
                         [&](Index i) { return time_feature(share(i / features), i % features); })
                .value(),
            tabulated<B>({count, axes}, [&](Index i) {
              return 1 / (1 + std::pow(sigma(i / axes), 2) / variances[i % axes]);
            }).value()};
  }

  template <Backend B>
  NoiseLevels<B> at(double sigma) const {
    return levels<B>(1, std::log(sigma / least) / std::log(most / least));
  }
};

}  // namespace ppde::flow::detail
