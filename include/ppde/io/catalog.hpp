#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "ppde/core/image_set.hpp"
#include "ppde/io/open.hpp"

namespace ppde::io {

inline constexpr Index max_images = Index{1} << 27;

/// Which of a file's channels to take.
struct ChannelChoice {
  std::vector<Index> picked{};  ///< From 0, in this order; empty for all.
  /// How many there must be, or 0 for as the files have. Grey is repeated as RGB, and RGB without colour is
  /// grey.
  Index count = 0;
};

/// The images of some files, known from their headers and decoded one at a time. Threads take turns.
class Catalog {
 public:
  Catalog(std::vector<Path> files, const ChannelChoice& choice = {})
      : files_(std::move(files)), picked_(choice.picked) {
    require(!files_.empty(), "there are no files to read");
    for (const Path& file : files_) {
      headers_.push_back(open_file(file)->header());
      starts_.push_back(starts_.back() + headers_.back().count);
    }
    require(size() <= max_images, files_.front(), " and the files beside it declare ", size(),
            " images, and the limit is ", max_images);
    channels_ = choice.count > 0 ? choice.count : common_channels();
  }

  Index size() const { return starts_.back(); }
  Index channels() const { return channels_; }

  const std::vector<Header>& headers() const { return headers_; }
  const std::vector<Path>& files() const { return files_; }
  const Path& file_of(Index image) const { return files_[entry(image).file]; }

  /// The first file's header, with the count and the channels of all.
  Header joint_header() const {
    Header joint = headers_.front();
    joint.count = size(), joint.channels = channels_;
    joint.rgb = channels_ == 3 && std::ranges::any_of(headers_, &Header::rgb);
    if (files_.size() > 1) joint.frames = 1;
    return joint;
  }

  ImageSet::Entry entry(Index image) const {
    if (image < 0 || image >= size())
      fail(files_.size() == 1 ? files_[0] : files_[0].parent_path(), " has no image ", image,
           ": the index must lie in 0 to ", size() - 1);
    const Index number = std::ranges::upper_bound(starts_, image) - starts_.begin() - 1;
    return {headers_[number].height, headers_[number].width, number};
  }

  std::string name(Index image) const {
    const Index number = entry(image).file;
    return headers_[number].count == 1 ? text(files_[number])
                                       : text("image ", image - starts_[number], " of ", files_[number]);
  }

  /// Writes one image to `out` as (channels, height, width).
  void read(Index image, float* out) const {
    const Index number = entry(image).file;
    const Header& header = headers_[number];
    const Index pixels = header.height * header.width;
    const bool picks = !picked_.empty() && std::ranges::max(picked_) < header.channels;
    if (!picks && header.channels == channels_) return decode(image, out);
    const bool grey_and_rgb = header.channels * channels_ == 3;
    std::vector<float> stored(picks || grey_and_rgb ? header.image_values() : 0);
    if (!stored.empty()) decode(image, stored.data());
    require(picks || (grey_and_rgb && (header.channels == 1 || detail::is_grey(stored.data(), pixels))),
            files_[number], " has ", header.channels, " channel(s), but ", channels_, " are needed");
    for (Index c = 0; c < channels_; ++c)
      std::copy_n(stored.data() + (picks ? picked_.at(c) : 0) * pixels, pixels, out + c * pixels);
  }

  Image read(Index image) const {
    auto pixels = make_array<Image>(channels_, entry(image).height, entry(image).width);
    read(image, pixels.data());
    return pixels;
  }

 private:
  /// A mix of grey and RGB files is grey if none has any colour.
  Index common_channels() const {
    const auto [fewest, most] = std::ranges::minmax_element(headers_, {}, &Header::channels);
    const auto file_of = [&](auto header) -> const Path& { return files_[header - headers_.begin()]; };
    for (const Index channel : picked_)
      require(channel >= 0 && channel < fewest->channels, file_of(fewest), " has no channel ", channel,
              ": they are numbered 0 to ", fewest->channels - 1);
    if (!picked_.empty()) return std::ssize(picked_);
    if (fewest->channels == most->channels) return most->channels;
    require(fewest->channels * most->channels == 3, file_of(fewest), " has ", fewest->channels,
            " channel(s), but ", file_of(most), " has ", most->channels,
            ": give images with the same channels");
    std::vector<float> colours;
    for (Index image = 0; image < size(); ++image)
      if (const Header& header = headers_[entry(image).file]; header.channels == 3) {
        colours.resize(header.image_values());
        decode(image, colours.data());
        if (!detail::is_grey(colours.data(), header.height * header.width)) return 3;
      }
    return 1;
  }

  void decode(Index image, float* out) const {
    const Index number = entry(image).file;
    const Header& header = headers_[number];
    const std::lock_guard lock(mutex_);
    std::unique_ptr<Reader> fresh;
    // A stack stays open, as finding its pages takes long. An array is mapped, and closing it returns its
    // memory.
    if (open_.size() >= most_open || mapped_values_ > most_mapped) {
      std::erase_if(open_, [&, full = open_.size() >= most_open](const auto& one) {
        return full || headers_[one.first].format == "NPY";
      });
      mapped_values_ = 0;
    }
    std::unique_ptr<Reader>& reader = header.count > 1 ? open_[number] : fresh;
    if (!reader) reader = open_file(files_[number]);
    const Header& now = reader->header();
    require(now.count == header.count && now.channels == header.channels && now.height == header.height &&
                now.width == header.width,
            files_[number], " changed while it was read: try again");
    reader->read(image - starts_[number], out);
    // The system maps 64 KiB around each byte that is touched.
    if (header.format == "NPY") mapped_values_ += header.image_values() + (1 << 14);
  }

  static constexpr std::size_t most_open = 128;
  static constexpr Index most_mapped = Index{1} << 23;

  std::vector<Path> files_;
  std::vector<Index> picked_, starts_{0};
  std::vector<Header> headers_;
  Index channels_ = 0;
  mutable std::mutex mutex_;
  mutable std::map<Index, std::unique_ptr<Reader>> open_;
  mutable Index mapped_values_ = 0;
};

}  // namespace ppde::io
