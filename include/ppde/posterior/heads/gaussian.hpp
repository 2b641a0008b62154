#pragma once

#include "ppde/posterior/heads/head.hpp"

namespace ppde {

/// The standard normal, which has nothing to learn. Over v / σ it is NPPC's Gaussian.
template <Backend B>
class GaussianHead {
 public:
  static constexpr const char* kind = "gaussian";

  struct Given {
    Index images, dims;

    Var<B> operator()(const Var<B>& v) const { return gaussian_exponent(v, 1); }
    Tensor<B> landmarks() const { return cube_corners<B>(images, dims, 2.5); }
  };

  GaussianHead(const nn::Scope<B>& /*scope*/, const HeadSize& size) : dims_(size.dims) {}

  Given given(const Var<B>& features) const { return {features.extent(0), dims_}; }

  Var<B> loss(const Var<B>& features, const Tensor<B>& v, Key /*key*/) const {
    return affine(mean(gaussian_exponent(features.constant(v), 1)), -1,
                  static_cast<double>(dims_) * half_log_two_pi);
  }
  Var<B> held_out_loss(const Var<B>& features, const Tensor<B>& v, Key key) const {
    return loss(features, v, key);
  }

 private:
  Index dims_;
};

}  // namespace ppde
