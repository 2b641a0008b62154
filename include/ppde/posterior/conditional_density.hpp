#pragma once

#include <algorithm>
#include <cmath>
#include <memory>

#include "ppde/density/tabulate.hpp"
#include "ppde/nn/signature.hpp"
#include "ppde/posterior/heads/head.hpp"
#include "ppde/tensor/xtensor.hpp"

namespace ppde {

/// p(v | context): a heavy extractor that runs once, and a light head that is queried often.
template <Backend B, nn::FeatureExtractor<B> Extractor, DensityHead<B> Head>
struct ConditionalDensity {
  Extractor extractor;
  Head head;

  ConditionalDensity(const nn::Scope<B>& scope, const nn::Planes& context, const nn::Size& extractor_size,
                     const HeadSize& head_size)
      : extractor(scope / "extractor", context, head_size.features, extractor_size),
        head(scope / "head", head_size) {}
};

/// One image's density in the caller's units, ready to tabulate. It must not outlive its head.
struct Energy {
  density::LogDensity log_density;  ///< Up to a constant.
  Points landmarks;
  std::vector<double> scales;  ///< Of each axis.

  density::Grid tabulate(density::GridOptions options = {}) const {
    density::Box guess;
    for (Index k = 0; k < extent(landmarks, 1); ++k) {
      double low = landmarks(0, k), high = low;
      for (Index i = 0; i < extent(landmarks, 0); ++i)
        low = std::min(low, landmarks(i, k)), high = std::max(high, landmarks(i, k));
      const double margin = 0.5 * (high - low) + 1e-3 * scales[static_cast<std::size_t>(k)];
      guess.low.push_back(low - margin), guess.high.push_back(high + margin);
    }
    options.hints = landmarks;
    return density::tabulate(log_density, guess, options);
  }

  /// Tabulates, and doubles the size, up to three times, while peaks are too narrow for it.
  density::Grid resolve(density::GridOptions options = {}) const {
    const Index largest = extent(landmarks, 1) == 3 ? 100 : 600;
    for (int doublings = 0;; ++doublings) {
      density::Grid grid = tabulate(options);
      if (doublings == 3 || grid.size() > largest || grid.unresolved_mass() < 0.01) return grid;
      options.size = 2 * grid.size() - 1;
    }
  }
};

/// The density that `head` gives for one row of features, over coordinates `scales` times the head's own:
/// one factor for all axes, or one for each.
template <Backend B, DensityHead<B> Head>
Energy energy_of(const Head& head, const Tensor<B>& features, const Tensor<B>& scales) {
  const auto given = std::make_shared<decltype(head.given(features))>(head.given(features));
  const Tensor<B> landmarks = given->landmarks() * scales;
  const Index dims = landmarks.extent(2);
  const auto log_density = [given, scales, dims](const Points& points) {
    require(extent(points, 1) == dims, "the posterior has ", dims, " dimensions, but the points have ",
            extent(points, 1));
    // Tiles carry their points through every layer while they are in cache.
    const Index count = extent(points, 0), tile = B::working_set / 128;
    const Tensor<B> v = as_tensor<B>(points) / scales, result({count});
    B::for_tasks(ceil_div(count, tile), [&](Index i) {
      const Index size = std::min(tile, count - i * tile);
      map_into(result.rows(i * tile, size), fn::Identity{},
               (*given)(v.view(i * tile * dims, {1, size, dims})).value());
    });
    return to_array<Values>(result);
  };
  const auto each = (zeros<B>({dims}) + scales).to_vector();
  return {log_density,
          to_array<Points>(landmarks.reshaped({landmarks.extent(1), dims})),
          {each.begin(), each.end()}};
}

template <Backend B, DensityHead<B> Head>
Energy energy_of(const Head& head, const Tensor<B>& features, double scale) {
  return energy_of<B>(head, features, full<B>({1}, scale));
}

}  // namespace ppde
