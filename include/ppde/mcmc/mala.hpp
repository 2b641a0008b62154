#pragma once

#include "ppde/mcmc/hamiltonian.hpp"

namespace ppde::mcmc {

/// Langevin dynamics with a Metropolis-Hastings step, which is one leapfrog step from a fresh momentum:
/// x′ = x + ½h² ∇log p + h ε. Returns each chain's mean acceptance and its count of invalid proposals.
template <Backend B, Target<B> F>
Transition<B> mala(const F& target, Chains<B>& chains, const Tensor<B>& step_size, Index steps, Key key) {
  Transition<B> total{zeros<B>(chains.log_density.shape()), zeros<B>(chains.log_density.shape())};
  for (Index i = 0; i < steps; ++i) {
    const Transition<B> step = hmc_step(target, chains, step_size, 1, key.fold(i));
    total = {add_scaled(total.acceptance, 1 / static_cast<double>(steps), step.acceptance),
             total.invalid + step.invalid};
  }
  return total;
}

struct Adaptation {
  double target = 0.6, factor = 1.1;
  double smallest = 1e-8, largest = 1e8;
};

/// By how much each group's chains fall short of the target acceptance, in sum. `group` gives each chain's.
template <Backend B>
Tensor<B> shortfall(Index groups, const Indices<B>& group, const Tensor<B>& acceptance,
                    Adaptation rule = {}) {
  using T = typename B::Scalar;
  const Index chains = group.size();
  require(acceptance.size() == chains, "adapt: ", chains, " chains but acceptances ", acceptance.shape());
  Tensor<B> result({groups});
  const Index* member = group.data();
  const T* accepted = acceptance.data();
  T* target = result.data();
  B::for_rows(groups, chains, [=] PPDE_KERNEL(typename B::Team team, Index row) {
    team.each_index(1, [&](Index) {
      double total = 0;
      for (Index i = 0; i < chains; ++i) total += member[i] == row ? rule.target - accepted[i] : 0;
      target[row] = static_cast<T>(total);
    });
  });
  return result;
}

/// Multiplies or divides each step size toward the target acceptance; one with no chain stays. Adapt during
/// warm-up only, or between independent runs, as a chain whose step keeps changing need not reach its target.
template <Backend B>
void adapt(const Tensor<B>& step_sizes, const Tensor<B>& shortfalls, Adaptation rule = {}) {
  using T = typename B::Scalar;
  const T* lack = shortfalls.data();
  T* sizes = step_sizes.data();
  for_stretches<B>(step_sizes.size(), [=] PPDE_KERNEL(typename B::Team team, Index first, Index count) {
    team.each_index(count, [&](Index i) {
      const double size = sizes[first + i] * (lack[first + i] < 0   ? rule.factor
                                              : lack[first + i] > 0 ? 1 / rule.factor
                                                                    : 1);
      sizes[first + i] = static_cast<T>(math::min(math::max(size, rule.smallest), rule.largest));
    });
  });
}

template <Backend B>
void adapt(const Tensor<B>& step_sizes, const Indices<B>& group, const Tensor<B>& acceptance,
           Adaptation rule = {}) {
  adapt(step_sizes, shortfall(step_sizes.size(), group, acceptance, rule), rule);
}

}  // namespace ppde::mcmc
