#pragma once

#include <cmath>

#include "ppde/nn/layers.hpp"

namespace ppde::nn {

/// One head of attention between all pixels of an image, added to it.
template <Backend B>
class SelfAttention {
 public:
  SelfAttention(const Scope<B>& scope, Index channels)
      : norm_(scope / "norm", 8, channels),
        in_(scope / "in", channels, 3 * channels),
        out_(scope / "out", channels, channels) {}

  Var<B> operator()(const Var<B>& x) const {
    const Index channels = x.extent(3);
    const Var<B> all = in_(reshape(norm_(x), {x.extent(0), x.extent(1) * x.extent(2), channels}));
    const auto part = [&](Index i) { return slice(all, 2, i * channels, channels); };
    const Var<B> scores =
        pairwise_matmul(affine(part(0), 1 / std::sqrt(static_cast<double>(channels))), transpose(part(1)));
    return x + reshape(out_(pairwise_matmul(exp(scores - logsumexp(scores, 2)), part(2))), x.shape());
  }

 private:
  GroupNorm<B> norm_;
  Linear<B> in_, out_;
};

}  // namespace ppde::nn
