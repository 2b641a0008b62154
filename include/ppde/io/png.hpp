#pragma once

#include <png.h>

#include <csetjmp>
#include <optional>
#include <string>
#include <vector>

#include "ppde/io/mapped_file.hpp"
#include "ppde/io/reader.hpp"

namespace ppde::io {
namespace detail {

/// Reads stored values: palettes are expanded, alpha is dropped and gamma is ignored.
class PngReader final : public Reader {
 public:
  explicit PngReader(const Path& path) : Reader(path), file_(path) {
    const Session& session = begin();
    const int colour = png_get_color_type(session.png, session.info);
    const bool palette = colour == PNG_COLOR_TYPE_PALETTE;
    header_.format = "PNG";
    header_.type =
        png_get_bit_depth(session.png, session.info) == 16 ? SampleType::uint16 : SampleType::uint8;
    header_.rgb = palette ? !has_grey_palette(session) : (colour & PNG_COLOR_MASK_COLOR) != 0;
    set_shape(1, header_.rgb ? 3 : 1, png_get_image_height(session.png, session.info),
              png_get_image_width(session.png, session.info));
    if (header_.height * static_cast<Index>(png_get_rowbytes(session.png, session.info)) >
        file_.size() * deflate_ratio)
      damaged("it is shorter than its header declares");
  }

 private:
  /// One pass of libpng over the file.
  struct Session {
    explicit Session(std::string_view bytes) : rest(bytes) {
      png =
          png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
      info = png_create_info_struct(png);
      require(info != nullptr, "cannot start libpng");
      png_set_read_fn(png, this, on_read);
    }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() { png_destroy_read_struct(&png, &info, nullptr); }

    static void on_error(png_structp png, png_const_charp message) {
      static_cast<Session*>(png_get_error_ptr(png))->error = message;
      png_longjmp(png, 1);
    }

    static void on_read(png_structp png, png_bytep out, std::size_t size) {
      std::string_view& rest = static_cast<Session*>(png_get_io_ptr(png))->rest;
      if (size > rest.size()) png_error(png, "its data ends early");
      rest.remove_prefix(rest.copy(reinterpret_cast<char*>(out), size));
    }

    std::string_view rest;
    std::string error;
    png_structp png = nullptr;
    png_infop info = nullptr;
  };

  /// libpng leaves a failed call by longjmp, so `calls` must own nothing.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(png_jmpbuf(session_->png)) != 0) damaged(session_->error);
    calls();
  }

  Session& begin() {
    session_.emplace(file_.view());
    guarded([this] {
      // Skips text and colour profiles, which are of no use here and can unpack to gigabytes.
      png_set_keep_unknown_chunks(session_->png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_read_info(session_->png, session_->info);
    });
    return *session_;
  }

  static bool has_grey_palette(const Session& session) {
    png_colorp colours = nullptr;
    int count = 0;
    png_get_PLTE(session.png, session.info, &colours, &count);
    return std::all_of(colours, colours + count,
                       [](png_color c) { return c.red == c.green && c.red == c.blue; });
  }

  void decode(Index /*index*/, float* out) override {
    const Session& session = begin();
    guarded([&] {
      png_set_expand(session.png);
      png_set_interlace_handling(session.png);
      png_read_update_info(session.png, session.info);
    });
    const auto row_bytes = static_cast<Index>(png_get_rowbytes(session.png, session.info));
    std::vector<Byte> samples(header_.height * row_bytes);
    std::vector<png_bytep> rows;
    rows.reserve(header_.height);
    for (Index y = 0; y < header_.height; ++y) rows.push_back(samples.data() + y * row_bytes);
    guarded([&] {
      png_read_image(session.png, rows.data());
      png_read_end(session.png, nullptr);
    });
    const Index bytes = traits(header_.type).bytes;
    convert({samples.data(), header_.type, little_endian, {bytes, row_bytes, row_bytes / header_.width}},
            out);
  }

  MappedFile file_;
  std::optional<Session> session_;
};

}  // namespace detail

/// Writes a grey or RGB image in 8 bits. Values are clamped to 0 … 1 and rounded.
inline void write_png(const Path& path, const Image& image) {
  const Index channels = extent(image, 0);
  require(channels == 1 || channels == 3, "cannot write ", path, ": PNG holds 1 or 3 channels, not ",
          channels, "; use TIFF");
  std::vector<detail::Byte> samples(image.size());
  detail::interleave(image.data(), channels, std::ssize(samples) / channels, SampleType::uint8,
                     samples.data());
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.height = static_cast<png_uint_32>(extent(image, 1));
  png.width = static_cast<png_uint_32>(extent(image, 2));
  png.format = channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, 0);
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, samples.data(), 0, nullptr) == 0)
    fail("cannot write ", path, ": ", png.message);
  write_file(path, {{bytes.data(), size}});
}

}  // namespace ppde::io
