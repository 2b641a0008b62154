#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "ppde/core/random.hpp"

namespace ppde {

/// Detects accidents, not tampering. The result does not depend on how the bytes are cut into pieces.
class Checksum {
 public:
  explicit Checksum(std::uint64_t seed = 0) : state_(seed) {}

  Checksum& add(std::string_view bytes) {
    for (std::size_t i = 0; i < bytes.size();)
      if (size_ % 8 == 0 && bytes.size() - i >= 8) {
        std::uint64_t word = 0;
        std::memcpy(&word, bytes.data() + i, 8);
        state_ = mixed(word), i += 8, size_ += 8;
      } else {
        partial_ |= std::uint64_t{static_cast<unsigned char>(bytes[i++])} << (size_++ % 8 * 8);
        if (size_ % 8 == 0) state_ = mixed(partial_), partial_ = 0;
      }
    return *this;
  }

  std::uint64_t value() const { return Key((size_ % 8 == 0 ? state_ : mixed(partial_)) + size_).bits(0); }

 private:
  std::uint64_t mixed(std::uint64_t word) const {
    return std::rotl((state_ ^ word) * 0x9e3779b97f4a7c15, 29);
  }

  std::uint64_t state_, partial_ = 0, size_ = 0;
};

inline std::uint64_t checksum(std::string_view bytes, std::uint64_t seed = 0) {
  return Checksum(seed).add(bytes).value();
}

}  // namespace ppde
