#pragma once

#include "ppde/tensor/tensor.hpp"

namespace ppde {

/// x (…, in) times weight (in, out), plus bias (out) if there is one.
template <Backend B>
Tensor<B> matmul(const Tensor<B>& x, const Tensor<B>& weight, const Tensor<B>& bias = {}) {
  require(weight.shape().rank() == 2 && x.extent(-1) == weight.extent(0) && weight.size() > 0,
          "matmul: shapes ", x.shape(), " and ", weight.shape(), " do not fit");
  require(!bias || bias.size() == weight.extent(1), "matmul: bias ", bias.shape(), " does not fit ",
          weight.shape());
  Tensor<B> result(x.shape().with(-1, weight.extent(1)));
  if (result.size() > 0) B::gemm(x.matrix(), weight.matrix(), result.data(), {bias.data(), 0});
  return result;
}

template <Backend B>
Tensor<B> pairwise_matmul(const Tensor<B>& a, const Tensor<B>& b) {
  require(a.shape().rank() == 3 && b.shape().rank() == 3 && a.extent(0) == b.extent(0) &&
              a.extent(2) == b.extent(1),
          "pairwise_matmul: shapes ", a.shape(), " and ", b.shape(), " do not fit");
  Tensor<B> result(a.shape().with(2, b.extent(2)));
  B::for_tasks(a.extent(0), [&](Index i) {
    B::gemm(a.rows(i, 1).matrix(), b.rows(i, 1).matrix(), result.rows(i, 1).data(), {});
  });
  return result;
}

}  // namespace ppde
