#pragma once

#include <vector>

#include "ppde/nn/layers.hpp"

namespace ppde::flow::detail {

/// A residual MLP of three layers, from rows to features.
template <Backend B>
class Trunk {
 public:
  Trunk(const nn::Scope<B>& scope, Index in, Index width)
      : in_(scope / "in", in, width), last_(scope / "norm", width) {
    for (Index i = 0; i < 2; ++i)
      blocks_.push_back({{scope / i / "norm", width}, {scope / i / "linear", width, width}});
  }

  /// `shift` is added after the first layer, which is how a noise level or a measurement comes in.
  Var<B> operator()(const Var<B>& x, const Var<B>& shift = {}) const {
    Var<B> hidden = shift ? in_(x) + shift : in_(x);
    for (const Block& block : blocks_) hidden = hidden + block.linear(block.norm(hidden));
    return last_(hidden);
  }

 private:
  struct Block {
    nn::LayerNorm<B, fn::Silu> norm;
    nn::Linear<B> linear;
  };

  nn::Linear<B> in_;
  std::vector<Block> blocks_;
  nn::LayerNorm<B, fn::Silu> last_;
};

/// The mean square of `error`, with the gradient passed straight to the `output` that it came from. An
/// output that is clamped on the way thus may overshoot where the truth is at the bound, and never gets
/// stuck.
template <Backend B>
Var<B> straight_loss(const Var<B>& output, const Tensor<B>& error) {
  return mean(square(output - Var<B>(output.value() - error)));
}

}  // namespace ppde::flow::detail
