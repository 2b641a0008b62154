#pragma once

#include "ppde/tensor/random.hpp"

namespace ppde {

/// Bends a random `share` of the images (n, h, w, c), each by its own quadratic field of displacements. With
/// positions in ±1, each of the field's coefficients lies within ±`strength`. Borders repeat outward.
template <Backend B>
Tensor<B> random_warp(const Tensor<B>& images, double share, double strength, Key key) {
  using T = typename B::Scalar;
  constexpr Index terms = 6, draws = 2 * terms + 1;
  const Index height = images.extent(1), width = images.extent(2), channels = images.extent(3);
  const Tensor<B> drawn = uniform<B>({images.extent(0), draws}, key), result(images.shape());
  const T *source = images.data(), *all_draws = drawn.data();
  T* target = result.data();
  const auto chance = static_cast<T>(share), reach = static_cast<T>(strength);
  B::for_rows(
      images.extent(0) * height, 16 * width * channels, [=] PPDE_KERNEL(typename B::Team team, Index row) {
        const T *draw = all_draws + row / height * draws,
                *image = source + row / height * height * width * channels;
        T* line = target + row * width * channels;
        if (draw[2 * terms] >= chance)
          return team.each(width * channels,
                           [&](auto at) { at.store(line, at(source + row * width * channels)); });

        // Along a row the field is a parabola, in pixels.
        struct Parabola {
          T constant, linear, square;
        };
        const T v = static_cast<T>(2 * (row % height) + 1) / static_cast<T>(height) - 1;
        const auto along_row = [&](const T* c, Index extent) {
          const auto k = [&](Index i) { return (c[i] - T(0.5)) * reach * static_cast<T>(extent); };
          return Parabola{k(0) / 2 + (k(1) + k(2) * v) * v, k(3) + k(4) * v, k(5)};
        };
        const Parabola down = along_row(draw, height), across = along_row(draw + terms, width);
        struct Tap {
          Index first, second;
          T weight;
        };
        const auto tap = [](T position, Index extent) {
          position = math::min(math::max(position, T(0)), static_cast<T>(extent - 1));
          const auto first = static_cast<Index>(position);
          const T t = position - static_cast<T>(first);
          // A smoothstep blurs less than a linear weight.
          return Tap{first, first + 1 < extent ? first + 1 : first, t * t * (3 - 2 * t)};
        };
        const T pitch = 2 / static_cast<T>(width), own_row = static_cast<T>(row % height);
        team.each_index(width, [&](Index col) {
          const T u = (static_cast<T>(col) + T(0.5)) * pitch - 1;
          const Tap y = tap(own_row + down.constant + (down.linear + down.square * u) * u, height),
                    x = tap(static_cast<T>(col) + across.constant + (across.linear + across.square * u) * u,
                            width);
          for (Index c = 0; c < channels; ++c) {
            const auto blend = [&](Index r) {
              const T left = image[(r * width + x.first) * channels + c];
              return left + (image[(r * width + x.second) * channels + c] - left) * x.weight;
            };
            const T upper = blend(y.first);
            line[col * channels + c] = upper + (blend(y.second) - upper) * y.weight;
          }
        });
      });
  return result;
}

}  // namespace ppde
