#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "ppde/core/checksum.hpp"
#include "ppde/core/image_set.hpp"
#include "ppde/train/batches.hpp"

namespace ppde {

/// Numbers the examples in a set of images: whole images, or patches that tile each without overlap.
class Tiling {
 public:
  struct Place {
    Index image, top, left;
  };

  /// A `patch` of 0 takes whole images. `depth` is how many values a pixel holds in memory.
  Tiling(ImageSource images, Index patch, Index depth)
      : images_(std::move(images)), patch_(patch), depth_(depth) {
    const ImageSet& set = *images_;
    const ImageSet::Entry usual = set.entry(0);
    const bool by_file = set.entry(set.size() - 1).file + 1 >= fewest_files;
    for (Index image = 0; image < set.size(); ++image) {
      const ImageSet::Entry entry = set.entry(image);
      if (patch == 0 && (entry.height != usual.height || entry.width != usual.width))
        fail(set.name(0), " is ", usual.height, "×", usual.width, ", but ", set.name(image), " is ",
             entry.height, "×", entry.width, ": take patches, or bring the images to one size");
      if (std::min(entry.height, entry.width) < patch)
        fail(set.name(image), " is ", entry.height, "×", entry.width, ", smaller than a patch of ", patch,
             "×", patch, ": take smaller patches, or leave it out");
      if (!by_file || image == 0 || entry.file != set.entry(image - 1).file) group_starts_.push_back(size());
      image_starts_.push_back(size() + (patch == 0 ? 1 : (entry.height / patch) * (entry.width / patch)));
    }
    group_starts_.push_back(size());
  }

  Index size() const { return image_starts_.back(); }
  Index patch() const { return patch_; }

  /// What a split must keep together: files, or the images of a stack where there are too few files to split.
  Index groups() const { return std::ssize(group_starts_) - 1; }
  /// Folds into a hash of the pixels how files group the images, if they do.
  std::uint64_t fingerprint(std::uint64_t pixels) const {
    if (group_starts_ == image_starts_) return pixels;
    return checksum(
        {reinterpret_cast<const char*>(group_starts_.data()), group_starts_.size() * sizeof(Index)}, pixels);
  }
  Index group_of(Index example) const { return interval_of(group_starts_, example); }
  std::vector<Index> examples_of(std::span<const Index> groups) const {
    std::vector<Index> examples;
    for (const Index group : groups)
      for (Index example = group_starts_[group]; example < group_starts_[group + 1]; ++example)
        examples.push_back(example);
    return examples;
  }

  Index image_of(Index example) const { return patch_ == 0 ? example : interval_of(image_starts_, example); }

  /// Corners lie on multiples of `step`. With a key, the patch lies anywhere in its image.
  Place place(Index example, Index step, const std::optional<Key>& key) const {
    const Index image = image_of(example);
    if (patch_ == 0) return {image, 0, 0};
    const ImageSet::Entry entry = images_->entry(image);
    if (key)
      return {image, step * key->below((entry.height - patch_) / step + 1, 0),
              step * key->below((entry.width - patch_) / step + 1, 1)};
    const Index tile = example - image_starts_[image], across = entry.width / patch_;
    return {image, entry.height % patch_ / 2 / step * step + tile / across * patch_,
            entry.width % patch_ / 2 / step * step + tile % across * patch_};
  }

  /// A random order that stays with a few images at a time, so that an epoch decodes each only once.
  void arrange(std::span<Index> examples, Key key) const {
    if (patch_ == 0) return train::shuffle(examples, key);
    std::ranges::sort(examples, {},
                      [&](Index example) { return std::pair(key.bits(image_of(example)), example); });
    for (std::size_t begin = 0, end = 0; begin < examples.size(); begin = end) {
      for (Index values = 0, images = 0;
           end < examples.size() && (values < window_values || images < window_images); ++images) {
        const Index image = image_of(examples[end]);
        while (end < examples.size() && image_of(examples[end]) == image) ++end;
        values += depth_ * images_->entry(image).height * images_->entry(image).width;
      }
      train::shuffle(examples.subspan(begin, end - begin), key.fold(static_cast<Index>(begin)));
    }
  }

 private:
  /// One each to learn from, to validate on and to calibrate with.
  static constexpr Index fewest_files = 3;
  /// Twice these fit into what `io::open_images` keeps.
  static constexpr Index window_values = Index{1} << 24, window_images = 4;

  static Index interval_of(const std::vector<Index>& starts, Index example) {
    return std::ranges::upper_bound(starts, example) - starts.begin() - 1;
  }

  ImageSource images_;
  Index patch_, depth_;
  std::vector<Index> image_starts_{0}, group_starts_;
};

}  // namespace ppde
