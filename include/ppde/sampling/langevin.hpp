#pragma once

#include <cmath>
#include <functional>
#include <utility>

#include "ppde/mcmc/mala.hpp"
#include "ppde/sampling/sampler.hpp"

namespace ppde::sampling {

/// One posterior under rising noise, in any coordinates: level 0 has the least, and the last is nearly
/// Gaussian.
template <Backend B>
struct Ladder {
  struct Rung {
    std::function<Var<B>(const Var<B>&)> log_density;  ///< From (chains, dimensions) to (chains, 1).
    Tensor<B> scales;                                  ///< (1, dimensions): the rough size of a good step.
  };

  Shape image;  ///< (channels, height, width)
  Index levels;
  std::function<Rung(Index level)> rung;
  Tensor<B> mean, deviation;                          ///< Of the last level, (1, dimensions).
  std::function<Tensor<B>(const Tensor<B>&)> images;  ///< From points of level 0.
};

template <class E, class B>
concept ConditionalEnergy = requires(const E energy, Image measurement) {
  { energy.given(measurement) } -> std::same_as<Ladder<B>>;
};

struct LangevinOptions {
  Index steps = 4;  ///< On each level.
};

/// Runs a chain for each sample down an energy's levels, by Langevin steps with Metropolis-Hastings
/// rejection. With enough steps it is exact for the lowest level. With few, the modes keep the weights that
/// they had where the chains could last cross between them.
template <Backend B, ConditionalEnergy<B> Energy>
class AnnealedLangevin {
 public:
  explicit AnnealedLangevin(Energy energy, const LangevinOptions& options = {})
      : energy_(std::move(energy)), steps_(options.steps) {
    require(steps_ >= 1, "annealed Langevin needs at least one step on each level");
  }

  Images sample(const Image& measurement, Index count, Key key = Key()) const {
    const Ladder<B> ladder = energy_.given(measurement);
    return detail::in_batches<B>(ladder.image, count, 256, key, [&](Index size, Key draws) {
      Tensor<B> points =
          normal<B>({size, ladder.mean.size()}, draws.fold(ladder.levels)) * ladder.deviation + ladder.mean;
      double gain = std::pow(static_cast<double>(ladder.mean.size()), -1. / 6);
      for (Index level = ladder.levels - 1; level >= 0; --level) {
        const auto [target, scales] = ladder.rung(level);
        mcmc::Chains<B> chains = mcmc::init(target, points);
        const auto run = mcmc::mala(target, chains, affine(scales, gain), steps_, draws.fold(level));
        // The next level is much like this one, so this one's acceptance sets its step.
        gain *= std::exp((mean_value(run.acceptance) - mcmc::Adaptation{}.target) / 2);
        points = chains.position;
      }
      return ladder.images(points);
    });
  }

 private:
  Energy energy_;
  Index steps_;
};

}  // namespace ppde::sampling
