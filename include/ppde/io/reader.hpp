#pragma once

#include <algorithm>
#include <cmath>
#include <new>
#include <string_view>
#include <utility>

#include "ppde/io/stack.hpp"

namespace ppde::io {

/// An open file, whose images are decoded one at a time and in any order. It serves one thread at a time.
class Reader {
 public:
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  const Header& header() const { return header_; }

  /// Writes one image to `out` as (channels, height, width).
  void read(Index index, float* out) {
    require(index >= 0 && index < header_.count, path_, " has no image ", index,
            ": the index must lie in 0 to ", header_.count - 1);
    try {
      decode(index, out);
    } catch (const std::bad_alloc&) {
      fail(path_, " needs more memory to decode than is free: crop or tile its images");
    }
    if (traits(header_.type).kind == 'f')
      require(
          std::all_of(out, out + header_.image_values(), [](float value) { return std::isfinite(value); }),
          path_, " has a NaN or infinite pixel in image ", index,
          ": replace the value or leave the image out");
  }

 protected:
  explicit Reader(Path path) : path_(std::move(path)) {}

  virtual void decode(Index index, float* out) = 0;

  /// Every format calls this before it computes with the extents that a file declares.
  void set_shape(Index count, Index channels, Index height, Index width) {
    require(std::min({count, channels, height, width}) > 0, path_, " holds no pixels: its shape is (", count,
            ", ", channels, ", ", height, ", ", width, ")");
    require(static_cast<double>(channels) * static_cast<double>(height) * static_cast<double>(width) <=
                max_image_values,
            path_, " declares images of ", channels, "×", height, "×", width, " values, and the limit is ",
            max_image_values, ": crop or tile them");
    header_.count = count;
    header_.channels = channels;
    header_.height = height;
    header_.width = width;
  }

  /// Refuses a header that declares more than `available` bytes of samples.
  void require_bytes(Index available) const {
    if (available / (header_.image_values() * traits(header_.type).bytes) < header_.count)
      damaged("it is shorter than its header declares");
  }

  void convert(const detail::Samples& samples, float* out) const {
    for (Index c = 0; c < header_.channels; ++c)
      for (Index y = 0; y < header_.height; ++y, out += header_.width)
        samples.convert_row(c, y, header_.width, out);
  }

  [[noreturn]] void damaged(std::string_view cause) const {
    fail(path_, " is cut off or damaged (", cause, "): copy or export it again");
  }

  /// No deflate stream expands by more than this.
  static constexpr Index deflate_ratio = 1032;

  Path path_;
  Header header_;
};

}  // namespace ppde::io
