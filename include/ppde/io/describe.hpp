#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <nlohmann/json.hpp>
#include <numeric>
#include <ostream>

#include "ppde/io/read.hpp"

namespace ppde::io {

/// What a file or folder holds. The statistics are of the values as they are read.
struct Description : Metadata {
  std::array<Index, 4> shape{};  ///< (N, C, H, W), with the first image's size.
  float min = 0;
  float max = 0;
  double mean = 0;
  bool equal_sizes = true;
};

namespace detail {

/// Of the `joint.count` images that `image_at` gives, one at a time.
inline Description describe(const Header& joint, const std::function<Image(Index)>& image_at) {
  require(joint.count * joint.image_values() > 0, "there are no pixels to describe");
  Description all{joint, {joint.count, joint.channels, joint.height, joint.width}, HUGE_VALF, -HUGE_VALF};
  double values = 0;
  for (Index i = 0; i < joint.count; ++i) {
    const Image image = image_at(i);
    const auto [min, max] = std::ranges::minmax(image.storage());
    all.min = std::min(all.min, min), all.max = std::max(all.max, max);
    all.mean = std::accumulate(image.data(), image.data() + image.size(), all.mean),
    values += static_cast<double>(image.size());
    all.equal_sizes = all.equal_sizes && extent(image, 1) == joint.height && extent(image, 2) == joint.width;
  }
  all.mean /= values;
  return all;
}

}  // namespace detail

inline Description describe(const Stack& stack) {
  const Images& pixels = stack.pixels;
  return detail::describe({stack, extent(pixels, 0), extent(pixels, 1), extent(pixels, 2), extent(pixels, 3)},
                          [&](Index i) { return image_at(pixels, i); });
}

/// The files may have any sizes, and need not fit in memory.
inline Description describe(const Path& file_or_folder, Split split = Split::train) {
  const Catalog catalog(list_files(file_or_folder, split));
  return detail::describe(catalog.joint_header(), [&](Index i) { return catalog.read(i); });
}

/// The hook of nlohmann::json and ordered_json: `nlohmann::json json = description;`.
template <class Json>
void to_json(Json& json, const Description& description) {
  json["format"] = description.format;
  json["type"] = traits(description.type).name;
  json["shape"] = description.shape;
  json["equal_sizes"] = description.equal_sizes;
  json["min"] = description.min;
  json["max"] = description.max;
  json["mean"] = description.mean;
  if (const auto& size = description.pixel_size) {
    json["pixel_size"] = {{"x", size->x}, {"y", size->y}, {"unit", size->unit}};
    if (size->z > 0) json["pixel_size"]["z"] = size->z;
  }
}

/// One line for each fact.
inline std::ostream& operator<<(std::ostream& out, const Description& description) {
  const auto [count, channels, height, width] = description.shape;
  out << "format      " << description.format << "\ntype        " << traits(description.type).name
      << "\nimages      " << count << "\nchannels    " << channels << (description.rgb ? " (RGB)" : "")
      << "\nheight      " << height << "\nwidth       " << width
      << (description.equal_sizes ? "" : " (of the first image; sizes differ)") << "\nrange       "
      << description.min << " to " << description.max << "\nmean        " << description.mean << '\n';
  if (const auto& size = description.pixel_size)
    out << "pixel size  " << size->x << " × " << size->y << ' ' << size->unit << '\n';
  return out;
}

}  // namespace ppde::io
