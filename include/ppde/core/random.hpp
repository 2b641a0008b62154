#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>

#include "ppde/core/config.hpp"

namespace ppde {

/// A counter-based random stream: draw `i` depends on the key and on `i` alone, so results do not
/// depend on thread count or backend, and a resumed run repeats them. The mixer is SplitMix64's.
class Key {
 public:
  PPDE_KERNEL constexpr explicit Key(std::uint64_t seed = 0) : state_(mix(seed + golden)) {}

  /// An independent stream, for a step, a sample or a purpose.
  PPDE_KERNEL constexpr Key fold(Index label) const { return Key(~bits(label)).from_row(first_row_); }
  constexpr Key fold(std::string_view label) const {
    Key key = *this;
    for (const char letter : label) key = key.fold(static_cast<unsigned char>(letter));
    return key;
  }

  /// For a slice of a batch: random tensors then hold what they would from this row of the whole batch on.
  PPDE_KERNEL constexpr Key from_row(Index row) const {
    Key key = *this;
    key.first_row_ = row;
    return key;
  }
  PPDE_KERNEL constexpr Index first_row() const { return first_row_; }

  PPDE_KERNEL constexpr std::uint64_t bits(Index i) const {
    return mix(state_ + golden * (static_cast<std::uint64_t>(i) + 1));
  }

  /// Strictly inside (0, 1). A float draw is the double draw, rounded.
  template <class T = double>
  PPDE_KERNEL constexpr T uniform(Index i) const {
    constexpr int digits = sizeof(T) == 4 ? 23 : 52;
    const auto cell = static_cast<std::int64_t>(bits(i) >> (64 - digits));
    return (static_cast<T>(cell) + T(0.5)) * (T(1) / static_cast<T>(std::int64_t{1} << digits));
  }

  /// Standard normal. It uses up uniform draws 2i and 2i + 1.
  PPDE_KERNEL double normal(Index i) const {
    return std::sqrt(-2 * std::log(uniform(2 * i))) * std::sin(std::numbers::pi * (uniform(2 * i + 1) - 0.5));
  }

  /// Uniform over 0 … bound − 1.
  PPDE_KERNEL constexpr Index below(Index bound, Index i) const {
    return static_cast<Index>(bits(i) % static_cast<std::uint64_t>(bound));
  }

 private:
  static constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;

  PPDE_KERNEL static constexpr std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
  Index first_row_ = 0;
};

}  // namespace ppde
