#pragma once

#include <optional>
#include <vector>

#include "ppde/io/mapped_file.hpp"
#include "ppde/io/reader.hpp"
#include "ppde/io/tiff_axes.hpp"
#include "ppde/io/tiff_page.hpp"

namespace ppde::io::detail {

/// Reads TIFF and BigTIFF. The tags and the description decide what is a channel and what is an image.
class TiffReader final : public Reader {
 public:
  explicit TiffReader(const Path& path)
      : Reader(path),
        bytes_(path),
        file_([&](TIFFOpenOptions* options) { return TIFFOpenExt(path.c_str(), "r", options); }) {
    if (file_.get() == nullptr) damaged(file_.error());
    find_directories();
    const TiffPage first = open_page(0);
    axes_ = tiff_axes(file_, path, std::ssize(directories_));
    if (first.rgb) axes_.channels = 1;  // A page in colour is a whole image.
    static_cast<Metadata&>(header_) = {axes_.format, first.type, axes_.pixel_size, first.rgb, axes_.frames};
    set_shape(axes_.planes / axes_.channels, axes_.channels * first.channels(), first.height, first.width);
    if (axes_.pages_needed() > std::ssize(directories_)) find_raw_planes(first, axes_.pages_needed());
  }

 private:
  void find_directories() {
    while (true) {
      const bool auxiliary =
          (file_.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
      if (!auxiliary) directories_.push_back(TIFFCurrentDirOffset(file_.get()));
      if (TIFFLastDirectory(file_.get()) != 0) break;
      if (TIFFReadDirectory(file_.get()) == 0) damaged(file_.error());
    }
    require_whole_directory();
    require(!directories_.empty(), path_, " holds only thumbnails: export the image itself as TIFF");
  }

  /// libtiff takes a directory whose link to the next is cut off for the last one.
  void require_whole_directory() const {
    const bool swapped = TIFFIsByteSwapped(file_.get()) != 0;
    const toff_t start = TIFFCurrentDirOffset(file_.get());
    const Byte* entry_count = bytes_.data() + start;
    const toff_t size = TIFFIsBigTIFF(file_.get()) != 0
                            ? 8 + 20 * load<std::uint64_t>(entry_count, swapped) + 8
                            : 2 + 12 * load<std::uint16_t>(entry_count, swapped) + 4;
    if (start + size > bytes_.view().size()) damaged("its last directory ends early");
  }

  TiffPage open_page(Index page) {
    if (TIFFCurrentDirOffset(file_.get()) != directories_[page] &&
        TIFFSetSubDirectory(file_.get(), directories_[page]) == 0)
      damaged(file_.error());
    return {file_, path_};
  }

  /// ImageJ and tifffile can save a stack with one directory, and the other planes straight after the first.
  void find_raw_planes(const TiffPage& first, Index planes) {
    if (directories_.size() == 1 && axes_.format != "OME-TIFF" && first.is_raw()) {
      raw_start_ =
          static_cast<Index>(std::min<std::uint64_t>(TIFFGetStrileOffset(file_.get(), 0), bytes_.size()));
      // A directory that follows the first plane is not a further plane.
      const auto directory = static_cast<Index>(directories_[0]);
      const Index end = directory > *raw_start_ ? directory : bytes_.size();
      if ((end - *raw_start_) / first.raw_bytes() >= planes) return;
    }
    damaged(text("it declares ", planes, " planes but holds fewer"));
  }

  void decode(Index index, float* out) override {
    for (Index c = 0; c < axes_.channels; ++c, out += header_.image_values() / axes_.channels) {
      const Index number = axes_.page(index * axes_.channels + c);
      const TiffPage page = open_page(raw_start_ ? 0 : number);
      require(page.height == header_.height && page.width == header_.width && page.type == header_.type &&
                  page.channels() * axes_.channels == header_.channels,
              "page ", number, " of ", path_,
              " differs from the first in size or type: save the pages as separate files");
      if (raw_start_)
        page.decode_raw(bytes_.data() + *raw_start_ + number * page.raw_bytes(), out);
      else if (!page.decode(out))
        damaged(file_.error());
    }
  }

  MappedFile bytes_;
  TiffFile file_;
  std::vector<toff_t> directories_;
  TiffAxes axes_;
  std::optional<Index> raw_start_;  ///< Where the planes start, if they have no directories.
};

}  // namespace ppde::io::detail
