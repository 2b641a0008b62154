#pragma once

#include "ppde/autodiff/tape.hpp"
#include "ppde/tensor/convolution.hpp"
#include "ppde/tensor/layout.hpp"
#include "ppde/tensor/product.hpp"
#include "ppde/tensor/reduce.hpp"

namespace ppde {

/// x (…, in) times weight (in, out), plus bias (out) if there is one.
template <Backend B>
Var<B> matmul(const Var<B>& x, const Var<B>& weight, const Var<B>& bias = {}) {
  const auto backward = [x, weight, bias](const Tensor<B>& dy) {
    if (bias.gradient()) bias.gradient()->add(sum_to(dy, bias.shape()));
    if (weight.gradient()) {
      auto* total = weight.gradient()->accumulator(weight.shape()).data();
      B::gemm(x.value().matrix().transposed(), dy.matrix(), total, {total, weight.extent(1)});
    }
    if (x.gradient()) {
      Tensor<B> dx(x.shape());
      B::gemm(dy.matrix(), weight.value().matrix().transposed(), dx.data(), {});
      x.gradient()->add(std::move(dx));
    }
  };
  return derived(matmul(x.value(), weight.value(), bias.value()), backward, x, weight, bias);
}

/// Each matrix of a (n, rows, inner) times its own of b (n, inner, cols).
template <Backend B>
Var<B> pairwise_matmul(const Var<B>& a, const Var<B>& b) {
  const auto backward = [a, b](const Tensor<B>& dy) {
    if (a.gradient()) a.gradient()->add(pairwise_matmul(dy, transpose(b.value())));
    if (b.gradient()) b.gradient()->add(pairwise_matmul(transpose(a.value()), dy));
  };
  return derived(pairwise_matmul(a.value(), b.value()), backward, a, b);
}

/// Images (n, h, w, in) under weights (k, k, in, out), padded with k / 2 zeros.
template <Backend B>
Var<B> convolve(const Var<B>& x, const Var<B>& weight, const Var<B>& bias = {}, Index stride = 1) {
  const ConvShape shape = convolution::describe(x.shape(), weight.shape(), stride);
  const auto backward = [x, weight, bias, shape](const Tensor<B>& dy) {
    if (bias.gradient()) bias.gradient()->add(sum_to(dy, bias.shape()));
    if (weight.gradient())
      convolution::add_weight_gradient(shape, x.value(), dy, weight.gradient()->accumulator(weight.shape()));
    if (x.gradient()) x.gradient()->add(convolution::input_gradient(shape, dy, weight.value()));
  };
  return derived(convolution::forward(shape, x.value(), weight.value(), bias.value()), backward, x, weight,
                 bias);
}

}  // namespace ppde
