#pragma once

#include <array>
#include <limits>

#include "ppde/autodiff.hpp"
#include "ppde/core/projection.hpp"

/// Neural posterior principal components (NPPC; Nehme, Yair and Michaeli, 2023).
namespace ppde::nppc {

/// Over the last axis. The tiny term keeps later divisions finite for a zero vector.
template <Backend B>
Var<B> squared_length(const Var<B>& w) {
  return affine(sum(square(w), -1), 1, 1e-20);
}

/// Gram-Schmidt over w (images, directions, pixels). Lengths are kept, and no gradient reaches a direction
/// from the later ones.
template <Backend B>
Var<B> orthogonalize(const Var<B>& w) {
  const Index count = w.extent(1);
  require(count <= max_directions, "at most ", max_directions, " directions, not ", count);
  std::array<Var<B>, max_directions> units;
  Var<B> done;
  for (Index k = 0; k < count; ++k) {
    Var<B> u = slice(w, 1, k, 1);
    for (Index j = 0; j < k; ++j) u = u - sum(u * units[j], 2) * units[j];
    if (k + 1 < count) units[k] = u.detached() / sqrt(squared_length(u.detached()));
    done = k == 0 ? u : concat(1, done, u);
  }
  return done;
}

/// 1 − Σₖ (ŵₖ·ê)² + λ meanₖ (‖wₖ‖²/‖e‖² − stopgrad (ŵₖ·ê)²)² for orthogonal w and errors e (images, pixels).
/// ‖e‖² counts as at least `floor`: a perfectly restored image would divide by zero, or drown out the batch.
template <Backend B>
Var<B> loss(const Var<B>& w, const Tensor<B>& error, double variance_weight, double floor = 1e-6) {
  const Var<B> e = error.reshaped({error.extent(0), 1, w.extent(2)});
  const Var<B> energy = affine(map(fn::Relu{}, affine(squared_length(e), 1, -floor)), 1, floor),
               length = squared_length(w);
  const Var<B> share = square(sum(w * e, 2)) / length / energy;
  const Var<B> mismatch = square(length / energy - share.detached());
  return affine(mean(sum(share, 1)), -1, 1) + affine(mean(mismatch), variance_weight);
}

}  // namespace ppde::nppc
