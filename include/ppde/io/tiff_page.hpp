#pragma once

#include <memory>
#include <vector>

#include "ppde/io/stack.hpp"
#include "ppde/io/tiff_file.hpp"

namespace ppde::io::detail {

/// The pixels of the current TIFF directory. Palettes are expanded, alpha is dropped, min-is-white is
/// inverted.
class TiffPage {
 public:
  TiffPage(const TiffFile& file, const Path& path)
      : height(file.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH)),
        width(file.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH)),
        file_(file),
        bits_(file.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1)),
        samples_(file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1)),
        planar_(samples_ > 1 && file.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {
    find_type(path);
    find_channels(path);
    const bool tiled = TIFFIsTiled(file.get()) != 0;
    block_width_ = tiled ? file.tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : width;
    block_height_ = tiled ? file.tag<std::uint32_t>(TIFFTAG_TILELENGTH)
                          : std::min<Index>(height, file.tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP, ~0U));
    const double values = static_cast<double>(block_width_) * static_cast<double>(block_height_) *
                          static_cast<double>(block_samples());
    require(values > 0 && values <= max_image_values, path, " declares strips or tiles of ", block_height_,
            "×", block_width_, " pixels, and the limit is ", max_image_values,
            " values: crop or tile the image");
    // Overhang and alpha make a block larger than its image, but never by much.
    const double kept =
        static_cast<double>(height) * static_cast<double>(width) * static_cast<double>(channels());
    require(values <= std::max(8 * kept, 0x1p24), path, " declares strips or tiles of ",
            static_cast<Index>(values), " values, far more than its image has: export it again");
  }

  Index channels() const { return static_cast<Index>(palette_.empty() ? kept_.size() : palette_.size()); }

  /// False if the data is damaged.
  [[nodiscard]] bool decode(float* out) const {
    const auto block = std::make_unique_for_overwrite<Byte[]>(block_height_ * row_bytes());
    const Index kept = std::ssize(kept_);
    for (Index top = 0; top < height; top += block_height_) {
      for (Index left = 0; left < width; left += block_width_) {
        for (Index k = 0; k < kept; ++k) {
          if ((planar_ || k == 0) && !read_block(top, left, planar_ ? kept_[k] : 0, block.get()))
            return false;
          convert_block(block.get(), top, left, planar_ ? 0 : kept_[k], out + k * height * width);
        }
      }
    }
    colour(out);
    return true;
  }

  /// Whether the page is one run of whole bytes, as ImageJ's planes without a directory are.
  bool is_raw() const {
    return file_.tag<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE) == COMPRESSION_NONE && !planar_ &&
           !packed() && TIFFIsTiled(file_.get()) == 0;
  }
  Index raw_bytes() const { return height * row_bytes(); }

  void decode_raw(const Byte* bytes, float* out) const {
    const Samples stored{
        bytes, type, TIFFIsByteSwapped(file_.get()) != 0, {bits_ / 8, 0, samples_ * bits_ / 8}};
    for (Index k = 0; k < std::ssize(kept_); ++k)
      stored.convert_row(kept_[k], 0, height * width, out + k * height * width);
    colour(out);
  }

  Index height;
  Index width;
  SampleType type = SampleType::uint8;
  bool rgb = false;

 private:
  bool packed() const { return bits_ % 8 != 0; }
  Index block_samples() const { return planar_ ? 1 : samples_; }
  Index row_bytes() const { return ceil_div(block_width_ * block_samples() * bits_, 8); }
  /// What a stored 1.0 is. Depths between 8 and 16 bits are counts in a uint16.
  float largest() const { return bits_ <= 8 ? static_cast<float>((1 << bits_) - 1) : 65535.0F; }

  void find_type(const Path& path) {
    char kind = '?';
    switch (file_.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)) {
      case SAMPLEFORMAT_UINT:
      case SAMPLEFORMAT_VOID:
        kind = 'u';
        break;
      case SAMPLEFORMAT_INT:
        kind = 'i';
        break;
      case SAMPLEFORMAT_IEEEFP:
        kind = 'f';
        break;
      default:
        break;
    }
    const auto found = find_sample_type(kind, ceil_div(bits_, 8));
    require(found && (!packed() || (kind == 'u' && bits_ < 16)), path, " has complex or unusual samples of ",
            bits_, " bits: save it with 8, 16 or 32 bits");
    type = *found;
  }

  void find_channels(const Path& path) {
    auto photometric = file_.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    if (photometric == PHOTOMETRIC_YCBCR && !planar_ &&
        file_.tag<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
      TIFFSetField(file_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      photometric = PHOTOMETRIC_RGB;
    }
    require(photometric <= PHOTOMETRIC_PALETTE, path,
            " is in CMYK, Lab or another special colour space: convert it to RGB or grey");
    inverted_ = photometric == PHOTOMETRIC_MINISWHITE && traits(type).kind == 'u';

    std::uint16_t extras = 0;
    const std::uint16_t* meanings = nullptr;
    TIFFGetField(file_.get(), TIFFTAG_EXTRASAMPLES, &extras, &meanings);
    for (Index s = 0, extra = extras - samples_; s < samples_; ++s, ++extra)
      if (s == 0 || extra < 0 || meanings[extra] == EXTRASAMPLE_UNSPECIFIED) kept_.push_back(s);
    if (photometric == PHOTOMETRIC_PALETTE) find_palette(path);
    rgb = photometric >= PHOTOMETRIC_RGB && channels() == 3;
  }

  void find_palette(const Path& path) {
    const std::uint16_t *red = nullptr, *green = nullptr, *blue = nullptr;
    require(traits(type).kind == 'u' && bits_ <= 16 &&
                TIFFGetField(file_.get(), TIFFTAG_COLORMAP, &red, &green, &blue) != 0,
            path, " lacks a usable palette: export it again as grey or RGB");
    const Index entries = Index{1} << bits_;
    const bool grey = std::equal(red, red + entries, green) && std::equal(red, red + entries, blue);
    palette_ = grey ? std::vector{red} : std::vector{red, green, blue};
    kept_ = {0};
  }

  bool read_block(Index top, Index left, Index plane, Byte* block) const {
    TIFF* tiff = file_.get();
    const auto x = static_cast<std::uint32_t>(left), y = static_cast<std::uint32_t>(top);
    const auto sample = static_cast<std::uint16_t>(plane);
    const Index capacity = block_height_ * row_bytes();
    const tmsize_t bytes =
        TIFFIsTiled(tiff) != 0
            ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, sample), block, capacity)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, sample), block, capacity);
    return bytes >= std::min(block_height_, height - top) * row_bytes();
  }

  void convert_block(const Byte* block, Index top, Index left, Index sample, float* plane) const {
    const Index columns = std::min(block_width_, width - left);
    const Samples stored{block, type, false, {bits_ / 8, row_bytes(), block_samples() * bits_ / 8}};
    for (Index y = 0; y < std::min(block_height_, height - top); ++y) {
      float* out = plane + (top + y) * width + left;
      if (packed())
        unpack_row(block + y * row_bytes(), sample, columns, out);
      else
        stored.convert_row(sample, y, columns, out);
    }
  }

  void unpack_row(const Byte* row, Index sample, Index columns, float* out) const {
    for (Index x = 0; x < columns; ++x) {
      const Index first = (x * block_samples() + sample) * bits_;
      int value = 0;
      for (Index bit = first; bit < first + bits_; ++bit)
        value = 2 * value + ((row[bit / 8] >> (7 - bit % 8)) & 1);
      out[x] = static_cast<float>(value) / largest();
    }
  }

  void colour(float* planes) const {
    const Index pixels = height * width;
    if (inverted_)
      for (Index i = 0; i < pixels * channels(); ++i) planes[i] = 1 - planes[i];
    if (palette_.empty()) return;
    for (Index i = 0; i < pixels; ++i) {
      const long entry = std::lrint(planes[i] * largest());
      for (Index c = 0; c < channels(); ++c) planes[c * pixels + i] = to_float(palette_[c][entry]);
    }
  }

  const TiffFile& file_;
  Index bits_;
  Index samples_;
  bool planar_;
  bool inverted_ = false;
  Index block_height_ = 0;  ///< A block is a strip or a tile.
  Index block_width_ = 0;
  std::vector<Index> kept_;  ///< The samples of a pixel that are not alpha.
  std::vector<const std::uint16_t*> palette_;
};

}  // namespace ppde::io::detail
