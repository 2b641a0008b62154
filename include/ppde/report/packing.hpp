#pragma once

// A scene as the page reads it. page/data.js describes the fields.

#include <bit>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include "ppde/report/survey.hpp"

namespace ppde::report::detail {

using nlohmann::json;

template <class Array>
std::string base64(const Array& array) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const auto bytes = std::as_bytes(std::span(array.data(), array.size()));
  std::string letters((bytes.size() + 2) / 3 * 4, '=');
  for (std::size_t i = 0; i < bytes.size(); i += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - i);
    unsigned group = 0;
    for (std::size_t j = 0; j < count; ++j) group |= std::to_integer<unsigned>(bytes[i + j]) << (16 - 8 * j);
    for (std::size_t j = 0; j <= count; ++j) letters[i / 3 * 4 + j] = digits[group >> (18 - 6 * j) & 63];
  }
  return letters;
}

/// The radius of the ball that holds `mass` of a standard Gaussian.
inline double gaussian_radius(Index dims, double mass) {
  if (dims == 2) return std::sqrt(-2 * std::log1p(-mass));
  double low = 0, high = 10;
  for (int step = 0; step < 50; ++step) {
    const double r = (low + high) / 2;
    const double shell = dims == 3 ? r * std::exp(-r * r / 2) * std::sqrt(2 / std::numbers::pi) : 0;
    (std::erf(r / std::numbers::sqrt2) - shell < mass ? low : high) = r;
  }
  return low;
}

inline json pack_image(const Image& image, DisplayRange range) {
  return {{"shape", image.shape()},
          {"values", base64(image)},
          {"tints", tints(extent(image, 0))},
          {"range", range}};
}

template <class T>
json or_null(const std::optional<T>& value) {
  return value ? json(*value) : json();
}

/// `grid`, the marginal over `axes`, cut to the view: on its own nodes, or on `most` along an axis that has
/// more.
inline json pack_field(const density::Grid& grid, const std::vector<Index>& axes, const View& view,
                       Index most) {
  std::vector<std::array<double, 2>> box;
  std::vector<Index> sizes;
  Index count = 1;
  for (Index k = 0; k < grid.dims(); ++k) {
    const std::vector<double> nodes = grid.axis(k);
    const auto first = std::upper_bound(nodes.begin() + 1, nodes.end() - 1, view[axes[k]].low) - 1;
    const auto last = std::lower_bound(first + 1, nodes.end() - 1, view[axes[k]].high);
    box.push_back({*first, *last});
    count *= sizes.emplace_back(std::min<Index>(last - first + 1, most));
  }

  const double peak = std::ranges::max(grid.values());
  std::vector<std::uint16_t> heights(count);
  density::Point point(grid.dims());
  for (Index i = 0; i < count; ++i) {
    for (Index k = grid.dims() - 1, rest = i; k >= 0; rest /= sizes[k--])
      point[k] = std::lerp(box[k][0], box[k][1],
                           static_cast<double>(rest % sizes[k]) / static_cast<double>(sizes[k] - 1));
    heights[i] = static_cast<std::uint16_t>(std::lround(65535 * std::sqrt(grid.density(point) / peak)));
  }
  return {{"axes", axes}, {"box", box}, {"sizes", sizes}, {"heights", base64(heights)}, {"peak", peak}};
}

inline json pack_scene(const Scene& scene) {
  const Survey found = survey(scene);
  const density::Grid& grid = scene.grid;
  const Index dims = grid.dims();
  // These limits keep a page for small images under 500 KB.
  constexpr std::array<Index, 3> most_nodes{1025, 257, 49};
  std::vector<Index> all_axes{0, 1, 2};
  all_axes.resize(dims);

  json packed{{"title", scene.title},
              {"measurement", pack_image(scene.measurement, found.measurement_range)},
              {"measured", scene.measured},
              {"x0", pack_image(scene.x0, found.range)},
              {"truth", nullptr},
              {"joint", pack_field(grid, all_axes, found.view, most_nodes[dims - 1])},
              {"pairs", json::array()},
              {"contours", json::array()},
              {"modes", found.modes},
              {"sigma", scene.sigma},
              {"outside", grid.outside_mass()},
              {"explained", or_null(scene.explained)}};
  if (scene.truth) packed["truth"] = {{"values", base64(*scene.truth)}, {"v", *found.truth}};
  if (dims == 3)
    for (const auto& axes : shown_axes(dims))
      packed["pairs"].push_back(pack_field(grid.marginal(axes), axes, found.view, 49));

  double variance = 0;
  for (Index k = 0; k < dims; ++k) {
    packed["directions"].push_back(base64(image_at(scene.directions, k)));
    const density::Grid marginal = grid.marginal({k});
    packed["marginals"].push_back(pack_field(marginal, {k}, found.view, most_nodes[0]));
    packed["view"].push_back(std::array{found.view[k].low, found.view[k].high});
    for (const Tick& tick : ticks(found.view[k], 9))
      packed["ticks"][k].push_back({{"at", tick.at}, {"label", tick.label}});
    variance += marginal.covariance()(0, 0);
  }
  packed["spread"] = std::sqrt(variance);
  const double peak = std::ranges::max(grid.values());
  for (const Contour& contour : scene.contours) {
    packed["contours"].push_back({{"label", contour.label},
                                  {"coverage", or_null(contour.coverage)},
                                  {"height", std::sqrt(grid.level(contour.mass) / peak)},
                                  {"radius", gaussian_radius(dims, contour.label)}});
  }
  for (const auto& [letter, v, mode, caption, note] : found.landmarks)
    packed["landmarks"].push_back(
        {{"letter", letter}, {"v", v}, {"mode", mode}, {"caption", caption}, {"note", note}});
  return packed;
}

}  // namespace ppde::report::detail
