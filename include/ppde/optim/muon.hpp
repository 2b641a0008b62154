#pragma once

#include <algorithm>
#include <cmath>

#include "ppde/tensor/functions.hpp"
#include "ppde/tensor/layout.hpp"
#include "ppde/tensor/product.hpp"
#include "ppde/tensor/reduce.hpp"

namespace ppde::optim {

/// A tall matrix with its singular values moved to about 1, by five Newton-Schulz steps with the coefficients
/// of Jordan et al., "Muon", 2024. The steps run on the small Gram matrix, so `x` is read only twice.
template <Backend B>
Tensor<B> orthogonalized(const Tensor<B>& x) {
  const Index side = x.extent(1);
  Tensor<B> gram({side, side}), identity({side, side});
  B::gemm(x.matrix().transposed(), x.matrix(), gram.data(), {});
  auto* entries = identity.data();
  B::for_rows(side, side, [=] PPDE_KERNEL(typename B::Team team, Index row) {
    team.each_index(side, [&](Index col) { entries[row * side + col] = row == col ? 1 : 0; });
  });
  const Tensor<B> trace = affine(sum(gram * identity), 1, 1e-30);
  Tensor<B> factor = identity / map(fn::Sqrt{}, trace);
  // The ridge keeps rounding from making an eigenvalue negative, which the steps would blow up.
  gram = add_scaled(gram / trace, 1e-6, identity);
  constexpr int steps = 5;
  for (int i = 1; i <= steps; ++i) {
    const Tensor<B> step =
        add_scaled(matmul(gram, add_scaled(affine(gram, 2.0315), -4.775, identity)), 3.4445, identity);
    factor = matmul(factor, step);
    if (i < steps) gram = matmul(step, matmul(gram, step));
  }
  return matmul(x, factor);
}

/// One step along the orthogonalised Nesterov momentum of a tall matrix; it clears the gradient. The step has
/// the size of a typical one of Adam's, so both can share a rate (Liu et al., 2025).
template <Backend B>
void muon_step(const Tensor<B>& value, const Tensor<B>& gradient, const Tensor<B>& momentum, double rate,
               double shrink) {
  using T = typename B::Scalar;
  const fn::AddScaled<T> remember{T(0.9)};
  map_into(momentum, remember, gradient, momentum);
  const Tensor<B> direction = orthogonalized(map(remember, gradient, momentum));
  const double size = 0.2 * std::sqrt(static_cast<double>(value.extent(0))) * rate;
  map_into(value, fn::AddScaled<T>{static_cast<T>(-size)}, affine(value, shrink), direction);
  fill(gradient, 0);
}

}  // namespace ppde::optim
