#pragma once

#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ppde/io/stack.hpp"
#include "ppde/io/tiff_file.hpp"

namespace ppde::io::detail {

inline constexpr Index max_tiff_planes = Index{1} << 24;
inline constexpr const char* micrometres = "µm";

/// How the pages of a TIFF file make up images.
struct TiffAxes {
  std::string format = "TIFF";
  Index channels = 1;  ///< Pages in one image.
  Index frames = 1;
  Index planes = 0;           ///< Channels run fastest, then slices, then frames.
  std::vector<Index> placed;  ///< The page of each plane; empty if they are in order.
  std::optional<PixelSize> pixel_size;

  Index page(Index plane) const { return placed.empty() ? plane : placed[plane]; }
  Index pages_needed() const { return placed.empty() ? planes : std::ranges::max(placed) + 1; }
};

/// The text between the first `open` and the next `close`; empty if there is no `open`.
inline std::string_view between(std::string_view whole, std::string_view open, char close) {
  const auto at = whole.find(open);
  if (at == std::string_view::npos) return {};
  whole.remove_prefix(at + open.size());
  return whole.substr(0, whole.find(close));
}

template <class T>
T number_or(std::string_view digits, T absent) {
  std::from_chars(digits.data(), digits.data() + digits.size(), absent);
  return absent;
}

/// A length that a description gives, if it is one that a pixel can have.
inline double length_or(std::string_view digits, double absent) {
  const double length = number_or(digits, absent);
  return length > 0 && length <= std::numeric_limits<float>::max() ? length : absent;
}

inline std::string length_unit(std::string_view name) {
  for (const std::string_view spelling :
       {"", "micron", "microns", "um", "\\u00B5m", "\xb5m", "&#181;m", "μm"})
    if (name == spelling) return micrometres;
  // Bytes that are not UTF-8 become U+FFFD, as they could not be written to JSON or drawn.
  using nlohmann::json;
  return json::parse(json(name).dump(-1, ' ', false, json::error_handler_t::replace));
}

inline Index plane_count(const Path& path, Index channels, Index slices, Index frames) {
  const double planes =
      static_cast<double>(channels) * static_cast<double>(slices) * static_cast<double>(frames);
  require(std::min({channels, slices, frames}) > 0 && planes <= max_tiff_planes, path, " declares ", channels,
          " channels, ", slices, " slices and ", frames, " frames, and the limit is 1 to ", max_tiff_planes,
          " planes: export it again, in parts if need be");
  return channels * slices * frames;
}

inline std::vector<Index> pages_in_order(Index count) {
  std::vector<Index> pages(count);
  std::iota(pages.begin(), pages.end(), 0);
  return pages;
}

/// The resolution tags count pixels per unit; `scale` is that unit's length in `unit`.
inline std::optional<PixelSize> from_resolution(const TiffFile& file, double scale, const std::string& unit) {
  const auto x = file.tag<float>(TIFFTAG_XRESOLUTION);
  const auto y = file.tag<float>(TIFFTAG_YRESOLUTION, x);
  if (x > 0 && y > 0 && std::isfinite(x + y)) return PixelSize{scale / x, scale / y, unit};
  return std::nullopt;
}

/// ImageJ's description is lines of key=value.
inline TiffAxes imagej_axes(const TiffFile& file, const Path& path, std::string_view description,
                            Index pages) {
  const auto value = [&](const char* key) { return between(description, text('\n', key, '='), '\n'); };
  TiffAxes axes;
  axes.format = "ImageJ TIFF";
  axes.planes = plane_count(path, 1, std::max(pages, number_or(value("images"), pages)), 1);
  // Like ImageJ, trust the axes only if they account for the planes.
  const Index channels = number_or<Index>(value("channels"), 1),
              frames = number_or<Index>(value("frames"), 1);
  if (axes.planes % plane_count(path, channels, 1, frames) == 0) {
    axes.channels = channels;
    axes.frames = frames;
  }
  if (const auto unit = value("unit"); !unit.empty() && !unit.starts_with("pixel"))
    axes.pixel_size = from_resolution(file, 1, length_unit(unit));
  if (axes.pixel_size) axes.pixel_size->z = length_or(value("spacing"), 0);
  return axes;
}

inline std::string_view attribute(std::string_view element, std::string_view name) {
  return between(element, text(' ', name, "=\""), '"');
}

inline std::optional<PixelSize> ome_pixel_size(std::string_view xml) {
  // The 2003 schema has PixelSizeX, in micrometres.
  for (const std::string name : {"PhysicalSize", "PixelSize"}) {
    const double x = length_or(attribute(xml, name + 'X'), 0);
    if (x <= 0) continue;
    PixelSize size{x, length_or(attribute(xml, name + 'Y'), x), length_unit(attribute(xml, name + "XUnit"))};
    if (length_unit(attribute(xml, name + "ZUnit")) == size.unit)
      size.z = length_or(attribute(xml, name + 'Z'), 0);
    return size;
  }
  return std::nullopt;
}

/// The page of each plane of an OME image, in its DimensionOrder. TiffData elements can place them anywhere.
inline std::vector<Index> ome_pages(std::string_view xml, Index planes, const std::array<Index, 3>& strides) {
  std::vector<Index> pages = pages_in_order(planes);
  // Elements after those that place every plane belong to other series.
  Index unplaced = planes;
  for (auto at = xml.find("TiffData "); at != std::string_view::npos && unplaced > 0;
       at = xml.find("TiffData ", at)) {
    const std::string_view element = between(xml.substr(at), "TiffData", '>');
    at += element.size() + 1;
    const auto number = [&](const char* name, Index absent) {
      return std::clamp<Index>(number_or(attribute(element, name), absent), 0, max_tiff_planes);
    };
    const Index first = number("FirstC", 0) * strides[0] + number("FirstZ", 0) * strides[1] +
                        number("FirstT", 0) * strides[2];
    const Index count = number("PlaneCount", attribute(element, "IFD").empty() ? planes : 1);
    const Index page = number("IFD", 0);
    for (Index i = 0; i < count && first + i < planes; ++i, --unplaced) pages[first + i] = page + i;
  }
  return pages;
}

inline TiffAxes ome_axes(const Path& path, std::string_view xml, Index pages, Index samples) {
  const auto size = [&](char axis) {
    const Index declared = number_or<Index>(attribute(xml, text("Size", axis)), 1);
    return axis == 'C' ? std::max<Index>(declared / samples, 1)
                       : declared;  // SizeC counts each colour of RGB.
  };
  const Index channels = size('C'), slices = size('Z'), frames = size('T');
  const Index planes = plane_count(path, channels, slices, frames);
  TiffAxes axes;
  axes.format = "OME-TIFF";
  axes.pixel_size = ome_pixel_size(xml);
  axes.planes = pages;
  // One file of a set that spans several has only some of the planes, which are then taken one by one.
  if (pages % planes != 0 && (pages > planes || !attribute(xml, "FileName").empty())) return axes;
  require(planes <= pages, path, " is cut off or damaged (it declares ", planes,
          " planes but holds fewer): copy or export it again");
  const std::string_view order = attribute(xml, "DimensionOrder");
  const auto stride = [&](char axis) {
    Index product = 1;
    for (const char faster : {'C', 'Z', 'T'})
      product *= order.find(faster) < order.find(axis) ? size(faster) : 1;
    return product;
  };
  const std::array<Index, 3> strides{stride('C'), stride('Z'), stride('T')};
  require(std::ranges::is_permutation(order, std::string_view("XYCZT")), path,
          " has no valid OME DimensionOrder: export it again");
  // Further series of the same shape, such as stage positions, follow the first as further frames.
  const Index series = pages / planes;
  const std::vector<Index> placed = series == 1 ? ome_pages(xml, planes, strides) : pages_in_order(planes);
  for (Index s = 0; s < series; ++s)
    for (Index t = 0; t < frames; ++t)
      for (Index z = 0; z < slices; ++z)
        for (Index c = 0; c < channels; ++c)
          axes.placed.push_back(s * planes + placed[c * strides[0] + z * strides[1] + t * strides[2]]);
  axes.channels = channels;
  axes.frames = frames * series;
  return axes;
}

/// The shape of the array, which Python's tifffile records as JSON; empty for any other description.
inline std::vector<double> recorded_shape(std::string_view description) {
  const auto json = nlohmann::json::parse(description, nullptr, false);
  if (!json.contains("shape") || !json["shape"].is_array()) return {};
  std::vector<double> shape;
  for (const auto& size : json["shape"]) shape.push_back(size.is_number_unsigned() ? size.get<double>() : 0);
  return shape;
}

inline TiffAxes plain_axes(const TiffFile& file, const Path& path, std::string_view description,
                           Index pages) {
  TiffAxes axes;
  const std::vector<double> shape = recorded_shape(description);
  if (shape.size() > 2 && description.find(R"("truncated": true)") != std::string_view::npos) {
    double planes = 1.0 / file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1) /
                    file.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH) /
                    file.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
    for (const double size : shape) planes *= size;
    pages = plane_count(path, 1, std::lround(std::fmin(planes, max_tiff_planes + 1)), 1);
  }
  axes.planes = pages;
  if (shape.size() == 4 && shape[0] * shape[1] == static_cast<double>(pages))
    axes.channels = static_cast<Index>(shape[1]);

  const auto unit = file.tag<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  // Up to 600 dots per inch, a resolution is a default for printing, and not a measurement.
  if (unit == RESUNIT_CENTIMETER || (unit == RESUNIT_INCH && file.tag<float>(TIFFTAG_XRESOLUTION) > 600))
    axes.pixel_size = from_resolution(file, unit == RESUNIT_INCH ? 25400 : 10000, micrometres);
  return axes;
}

/// Reads the description of the current directory, which is the first of `pages`.
inline TiffAxes tiff_axes(const TiffFile& file, const Path& path, Index pages) {
  const std::string_view description = file.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  if (description.starts_with("ImageJ=")) return imagej_axes(file, path, description, pages);
  if (description.find("OME") != std::string_view::npos && !attribute(description, "SizeC").empty())
    return ome_axes(path, description, pages, file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1));
  return plain_axes(file, path, description, pages);
}

}  // namespace ppde::io::detail
