#pragma once

#include <array>
#include <vector>

#include "ppde/posterior/survey.hpp"
#include "ppde/posterior/tiling.hpp"

namespace ppde {

/// Image i of each source belongs to clean image i.
struct Sources {
  ImageSource clean;
  ImageSource inputs{};  ///< Measurements, at the same size or smaller by a whole factor.
  /// Your own restorations, in place of the restorer's.
  ImageSource restorations{};
  /// With them, your own directions. A source holds one or several, each as many channels as a clean image.
  std::vector<ImageSource> directions{};
  /// The side of the patches to learn from, or 0 for whole images.
  Index patch = 0;

  /// How many times as high as its measurement the first image is.
  Index factor() const {
    if (!inputs || inputs->size() == 0) return 1;
    return std::max<Index>(1, clean->entry(0).height / std::max<Index>(inputs->entry(0).height, 1));
  }
};

/// Patches of about `side` for images that are unequal, large, or sizeable but few; otherwise 0. The side
/// is a multiple of `factor`.
inline Index suggested_patch(const ImageSet& images, Index side = 64, Index factor = 1) {
  const ImageSet::Entry usual = images.entry(0);
  std::vector<Index> sides;
  bool equal = true;
  for (Index i = 0; i < images.size(); ++i) {
    const ImageSet::Entry entry = images.entry(i);
    equal = equal && entry.height == usual.height && entry.width == usual.width;
    sides.push_back(std::min(entry.height, entry.width));
  }
  std::ranges::sort(sides);
  // A stray thumbnail must not shrink every patch: it is then refused by name.
  const Index shortest = std::max(sides.front(), std::min(side, sides[sides.size() / 2]) / 3);
  const bool few = images.size() < 1000 && shortest >= 2 * side;
  if (equal && !few && usual.height * usual.width <= Index{256} * 256) return 0;
  return std::max(std::min(side, shortest) / factor, Index{1}) * factor;
}

/// Sources that have been checked against each other, surveyed and cut into examples.
class Corpus {
 public:
  explicit Corpus(Sources sources)
      : sources_(std::move(sources)),
        geometry_(checked_geometry()),
        tiling_(sources_.clean, sources_.patch, depth()) {
    survey_ = measurement_survey_ = Survey::of(*sources_.clean, "clean images");
    fingerprint_ = checksum({}, survey_.fingerprint);
    if (sources_.inputs)
      fingerprint_ = (measurement_survey_ = Survey::of(*sources_.inputs, "measurements", survey_.fingerprint))
                         .fingerprint;
    if (sources_.restorations) {
      const Survey own = Survey::of(*sources_.restorations, "restorations", fingerprint_);
      const double apart = std::hypot(own.mean - survey_.mean, own.deviation - survey_.deviation);
      require(apart < 3 * survey_.units().scale, "the restorations have a mean of ", own.mean,
              " and a deviation of ", own.deviation, ", but the clean images ", survey_.mean, " and ",
              survey_.deviation, ": give both in the same units");
      fingerprint_ = own.fingerprint;
    }
    for (const ImageSource& directions : sources_.directions) {
      const Survey own = Survey::of(*directions, "directions", fingerprint_);
      direction_size_ = std::max(direction_size_, std::hypot(own.mean, own.deviation)),
      fingerprint_ = own.fingerprint;
    }
    require(sources_.directions.empty() || direction_size_ > 0, "the directions are all zero");
  }

  const Sources& sources() const { return sources_; }
  /// Of one example.
  const Geometry& geometry() const { return geometry_; }
  const Tiling& tiling() const { return tiling_; }
  const Survey& survey() const { return survey_; }
  const Survey& measurement_survey() const { return measurement_survey_; }
  /// The root mean square of the given directions' pixels.
  double direction_size() const { return direction_size_; }
  std::uint64_t fingerprint() const { return tiling_.fingerprint(fingerprint_); }

  /// Lets the sources read ahead.
  void expect(std::span<const Index> examples) const {
    std::array<Index, 1024> images{};
    const std::size_t count = std::min(images.size(), examples.size());
    for (std::size_t i = 0; i < count; ++i) images[i] = tiling_.image_of(examples[i]);
    each_source([&](const ImageSet& set) { set.expect(std::span(images).first(count)); });
  }

 private:
  template <class Visit>
  void each_source(const Visit& visit) const {
    for (const ImageSource* source : {&sources_.clean, &sources_.inputs, &sources_.restorations})
      if (*source) visit(**source);
    for (const ImageSource& source : sources_.directions) visit(*source);
  }

  Index depth() const {
    Index deepest = 1;
    each_source([&](const ImageSet& set) { deepest = std::max(deepest, set.channels()); });
    return deepest;
  }

  void require_pairs(const ImageSet& other, const char* what, Index factor) const {
    const ImageSet& clean = *sources_.clean;
    require(other.size() == clean.size(), "the ", other.size(), ' ', what, " do not pair with the ",
            clean.size(), " clean images: give as many of each");
    for (Index i = 0; i < clean.size(); ++i)
      if (const ImageSet::Entry a = clean.entry(i), b = other.entry(i);
          b.height * factor != a.height || b.width * factor != a.width)
        fail("the ", what, " do not pair with the clean images: ", other.name(i), " is ", b.height, "×",
             b.width, " but ", clean.name(i), " is ", a.height, "×", a.width,
             ". Give them at one size; only measurements may be smaller, all by one whole factor");
  }

  Geometry checked_geometry() const {
    require(sources_.clean && sources_.clean->size() > 0, "there are no clean images");
    const ImageSet::Entry first = sources_.clean->entry(0);
    const Index channels = sources_.clean->channels(), patch = sources_.patch;
    require(patch >= 0, "a patch's side cannot be negative");
    Geometry geometry{channels, patch > 0 ? patch : first.height, patch > 0 ? patch : first.width};
    if (const ImageSource& inputs = sources_.inputs) {
      geometry.measured_channels = inputs->channels(), geometry.same_units = false;
      geometry.factor = sources_.factor();
      require_pairs(*inputs, "measurements", geometry.factor);
    }
    if (const ImageSource& restorations = sources_.restorations) {
      require(restorations->channels() == channels, "the restorations have ", restorations->channels(),
              " channels, but the clean images ", channels);
      require_pairs(*restorations, "restorations", 1), geometry.given = 1;
    }
    for (const ImageSource& directions : sources_.directions) {
      require(geometry.given > 0, "directions need the restorations that they start from");
      require(directions->channels() % channels == 0, "the directions have ", directions->channels(),
              " channels: give ", channels, " for each direction");
      require_pairs(*directions, "directions", 1), geometry.given += directions->channels() / channels;
    }
    geometry.validate();
    return geometry;
  }

  Sources sources_;
  Geometry geometry_;
  Tiling tiling_;
  Survey survey_, measurement_survey_;
  double direction_size_ = 0;
  std::uint64_t fingerprint_ = 0;
};

}  // namespace ppde
