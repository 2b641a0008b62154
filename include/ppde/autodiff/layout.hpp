#pragma once

#include "ppde/autodiff/tape.hpp"
#include "ppde/tensor/layout.hpp"

namespace ppde {

template <Backend B>
Var<B> reshape(const Var<B>& x, const Shape& shape) {
  const auto backward = [dx = x.gradient(), from = x.shape()](const Tensor<B>& dy) {
    dx->add(dy.reshaped(from));
  };
  return derived(x.value().reshaped(shape), backward, x);
}

/// As (first axis, all the rest).
template <Backend B>
Var<B> flatten(const Var<B>& x) {
  return reshape(x, x.value().flattened().shape());
}

/// Swaps the last two axes.
template <Backend B>
Var<B> transpose(const Var<B>& x) {
  return derived(
      transpose(x.value()), [dx = x.gradient()](const Tensor<B>& dy) { dx->add(transpose(dy)); }, x);
}

template <Backend B>
Var<B> swap_middle(const Var<B>& x) {
  const auto backward = [dx = x.gradient()](const Tensor<B>& dy) { dx->add(swap_middle(dy)); };
  return derived(swap_middle(x.value()), backward, x);
}

/// Images (n, h, w, c) with each cell of side × side pixels as one pixel of side × side × c channels.
template <Backend B>
Var<B> fold_cells(const Var<B>& x, Index side) {
  if (side == 1) return x;
  const Index n = x.extent(0), height = x.extent(1) / side, width = x.extent(2) / side,
              run = side * x.extent(3);
  return reshape(swap_middle(reshape(x, {n * height, side, width, run})), {n, height, width, side * run});
}

/// The inverse of `fold_cells`, also known as the pixel shuffle.
template <Backend B>
Var<B> unfold_cells(const Var<B>& x, Index side) {
  if (side == 1) return x;
  const Index n = x.extent(0), height = x.extent(1), width = x.extent(2), run = x.extent(3) / side;
  return reshape(swap_middle(reshape(x, {n * height, width, side, run})),
                 {n, height * side, width * side, run / side});
}

template <Backend B>
Var<B> slice(const Var<B>& x, Index axis, Index first, Index count) {
  const auto backward = [dx = x.gradient(), shape = x.shape(), axis, first, count](const Tensor<B>& dy) {
    const Tensor<B>& total = dx->accumulator(shape);
    copy_along(axis, slice(total, axis, first, count) + dy, 0, total, first, count);
  };
  return derived(slice(x.value(), axis, first, count), backward, x);
}

template <Backend B>
Var<B> concat(Index axis, const Var<B>& a, const Var<B>& b) {
  const auto backward = [da = a.gradient(), db = b.gradient(), axis,
                         split = a.extent(axis)](const Tensor<B>& dy) {
    if (da) da->add(slice(dy, axis, 0, split));
    if (db) db->add(slice(dy, axis, split, dy.extent(axis) - split));
  };
  return derived(concat(axis, a.value(), b.value()), backward, a, b);
}

/// The entries at distinct `indices` of the last axis.
template <Backend B>
Var<B> gather(const Var<B>& x, const Indices<B>& indices) {
  const auto backward = [dx = x.gradient(), indices, length = x.extent(-1)](const Tensor<B>& dy) {
    dx->add(scatter(dy, indices, length));
  };
  return derived(take(x.value(), -1, indices), backward, x);
}

template <Backend B>
Var<B> scatter(const Var<B>& x, const Indices<B>& indices, Index length) {
  const auto backward = [dx = x.gradient(), indices](const Tensor<B>& dy) { dx->add(take(dy, -1, indices)); };
  return derived(scatter(x.value(), indices, length), backward, x);
}

}  // namespace ppde
