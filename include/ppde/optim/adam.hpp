#pragma once

#include <cmath>
#include <vector>

#include "ppde/optim/muon.hpp"

namespace ppde::optim {

/// A matrix within a flat buffer.
struct Block {
  Index offset, rows, cols;
};

struct AdamOptions {
  double beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8;
  /// Decoupled, as in AdamW (Loshchilov and Hutter, 2019), and applied to the first `decayed` values.
  double weight_decay = 0;
  Index decayed = 0;
  /// Matrices among the decayed values, in order, that take Muon's steps instead.
  std::vector<Block> orthogonal{};
};

/// Adam (Kingma and Ba, 2015) over one flat buffer.
template <Backend B>
struct Adam {
  Tensor<B> values, gradients;
  AdamOptions options{};
  Tensor<B> mean = zeros<B>(values.shape()), square = zeros<B>(values.shape());
  Index steps = 0;

  /// Updates the values, and clears the gradients in the same pass.
  void step(double rate) {
    ++steps;
    const double shrink = 1 - rate * options.weight_decay;
    Index done = 0;
    for (const Block& block : options.orthogonal) {
      step_between(done, block.offset, rate, shrink);
      done = block.offset + block.rows * block.cols;
    }
    step_between(done, options.decayed, rate, shrink);
    step_between(options.decayed, values.size(), rate, 1);
    B::for_tasks(std::ssize(options.orthogonal), [&](Index i) {
      const Block& block = options.orthogonal[static_cast<std::size_t>(i)];
      const auto part = [&](const Tensor<B>& all) {
        return all.view(block.offset, {block.rows, block.cols});
      };
      muon_step(part(values), part(gradients), part(mean), rate, shrink);
    });
  }

  void step_between(Index first, Index last, double rate, double shrink) const {
    using T = typename B::Scalar;
    const auto count = static_cast<double>(steps);
    const double correction = std::sqrt(1 - std::pow(options.beta2, count));
    const auto size = static_cast<T>(rate * correction / (1 - std::pow(options.beta1, count)));
    const auto epsilon = static_cast<T>(options.epsilon * correction), keep = static_cast<T>(shrink);
    const auto fresh1 = static_cast<T>(1 - options.beta1), fresh2 = static_cast<T>(1 - options.beta2);
    T *x = values.data() + first, *g = gradients.data() + first, *m = mean.data() + first,
      *v = square.data() + first;
    for_stretches<B>(last - first, [=] PPDE_KERNEL(typename B::Team team, Index i, Index length) {
      team.each(length, [&](auto at) {
        const auto gradient = at(g + i);
        const auto m1 = at(m + i) + (gradient - at(m + i)) * fresh1;
        const auto m2 = at(v + i) + (gradient * gradient - at(v + i)) * fresh2;
        at.store(m + i, m1), at.store(v + i, m2), at.store(g + i, at.splat(0));
        at.store(x + i, at(x + i) * keep - m1 * size / (math::sqrt(m2) + epsilon));
      });
    });
  }
};

}  // namespace ppde::optim
