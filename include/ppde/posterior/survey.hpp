#pragma once

#include <algorithm>
#include <cmath>

#include "ppde/core/checksum.hpp"
#include "ppde/core/image_set.hpp"
#include "ppde/posterior/problem.hpp"

namespace ppde {

/// What one pass over some images finds.
struct Survey {
  double mean = 0, deviation = 0, low = HUGE_VAL, high = -HUGE_VAL;
  std::uint64_t fingerprint = 0;  ///< Of the pixels and `seed`.

  /// `what` names the images in the error for a value that is not finite.
  static Survey of(const ImageSet& images, const char* what, std::uint64_t seed = 0) {
    require(images.size() > 0, "there are no ", what);
    // Sums of differences from one pixel do not cancel when the mean dwarfs the spread.
    double origin = 0, first = 0, second = 0, values = 0;
    Survey survey;
    Checksum hash(seed);
    for (Index image = 0; image < images.size(); ++image) {
      const ImageSet::Entry entry = images.entry(image);
      const auto size = static_cast<std::size_t>(images.channels() * entry.height * entry.width);
      require(size > 0, "the ", what, " have no pixels");
      const auto pixels = images.pixels(image);
      if (image == 0) origin = *pixels;
      for (const double value : std::span(pixels.get(), size)) {
        first += value - origin, second += (value - origin) * (value - origin);
        survey.low = std::min(survey.low, value), survey.high = std::max(survey.high, value);
      }
      if (!std::isfinite(second))
        fail(images.name(image), " of the ", what, " holds a NaN or an infinity: mend or remove it");
      hash.add({reinterpret_cast<const char*>(pixels.get()), size * sizeof(float)});
      values += static_cast<double>(size);
    }
    survey.mean = origin + first / values;
    survey.deviation = std::sqrt(std::max(second / values - first * first / values / values, 0.));
    survey.fingerprint = hash.value();
    return survey;
  }

  double reach(Units units) const {
    return std::max({(high - units.offset) / units.scale, (units.offset - low) / units.scale, 1.});
  }
  Units units() const { return {mean, deviation > 0 ? deviation : 1}; }
};

}  // namespace ppde
