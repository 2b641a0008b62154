#pragma once

// Makes test files straight through each format's library, so that readers are not checked against our
// writers.
#include <fstream>
#include <functional>
#include <iterator>
#include <numeric>

#include "ppde/io.hpp"
#include "support/testing.hpp"

namespace io_test {

using namespace ppde;
using namespace ppde::io;
using Bytes = std::vector<unsigned char>;
using Floats = std::vector<float>;
using Shape = std::vector<Index>;

inline Shape shape_of(const Stack& stack) {
  return {stack.pixels.shape().begin(), stack.pixels.shape().end()};
}
inline Floats values_of(const Images& images) { return {images.data(), images.data() + images.size()}; }
inline Floats values_of(const Stack& stack) { return values_of(stack.pixels); }

inline Floats over(float largest, Floats values) {
  for (float& value : values) value /= largest;
  return values;
}

inline Images images_of(const Shape& shape, const Floats& values) {
  auto images = make_array<Images>(shape[0], shape[1], shape[2], shape[3]);
  require(images.size() == values.size(), "the test's shape and values differ");
  std::ranges::copy(values, images.data());
  return images;
}

template <class T>
std::string raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline Path put(const Path& path, const std::string& bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

inline std::string contents(const Path& path) { return text(std::ifstream(path, std::ios::binary).rdbuf()); }

/// The message of the ppde::Error that `action` throws, or nothing.
inline std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

inline std::string refusal_of(const Path& path) {
  return refusal([&] { read_images(path); });
}

inline Path put_npy(const Path& path, const std::string& type, const std::string& shape,
                    const std::string& data, bool fortran = false) {
  const std::string dict = text("{'descr': '", type, "', 'fortran_order': ", fortran ? "True" : "False",
                                ", 'shape': ", shape, ", }\n");
  return put(path, "\x93NUMPY" + std::string{1, 0, static_cast<char>(dict.size()), 0} + dict + data);
}

inline std::string idx_bytes(const std::vector<std::uint32_t>& shape, const Bytes& data) {
  std::string bytes{0, 0, 8, static_cast<char>(shape.size())};
  for (const std::uint32_t size : shape)
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(size >> shift);
  return bytes + raw(data);
}

inline Path put_gzip(const Path& path, const std::string& bytes) {
  gzFile file = gzopen(put(path, "").c_str(), "wb");
  gzfwrite(bytes.data(), 1, bytes.size(), file);
  gzclose(file);
  return path;
}

inline Path put_png(const Path& path, png_uint_32 height, png_uint_32 width, png_uint_32 format,
                    const std::string& data, const Bytes& rgba_palette = {}) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.height = height;
  png.width = width;
  png.format = format;
  png.colormap_entries = static_cast<png_uint_32>(rgba_palette.size() / 4);
  require(png_image_write_to_file(&png, put(path, "").c_str(), 0, data.data(), 0, rgba_palette.data()) != 0,
          png.message);
  return path;
}

inline Path put_grey_png(const Path& path, const Bytes& row) {
  return put_png(path, 1, static_cast<png_uint_32>(row.size()), PNG_FORMAT_GRAY, raw(row));
}

inline Path put_jpeg(const Path& path, JDIMENSION height, JDIMENSION width, Bytes data,
                     const Bytes& exif = {}) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  std::FILE* file = std::fopen(path.c_str(), "wb");
  jpeg_stdio_dest(&jpeg, file);
  jpeg.image_height = height;
  jpeg.image_width = width;
  jpeg.input_components = static_cast<int>(data.size() / height / width);
  jpeg.in_color_space =
      std::array{JCS_GRAYSCALE, JCS_UNKNOWN, JCS_RGB, JCS_CMYK}.at(jpeg.input_components - 1);
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  jpeg_start_compress(&jpeg, TRUE);
  if (!exif.empty()) jpeg_write_marker(&jpeg, JPEG_APP0 + 1, exif.data(), static_cast<unsigned>(exif.size()));
  for (std::size_t y = 0; y < height; ++y) {
    JSAMPROW row = data.data() + y * (data.size() / height);
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::fclose(file);
  return path;
}

struct TiffPage {
  std::uint32_t height = 1;
  std::uint32_t width = 1;
  std::vector<std::string> blocks;  ///< The strips or tiles. 8-bit grey unless `tags` says otherwise.
  std::function<void(TIFF*)> tags = [](TIFF*) {};
};

inline Path put_tiff(const Path& path, std::vector<TiffPage> pages, const std::string& description = "",
                     const char* mode = "w") {
  TIFF* tiff = TIFFOpen(put(path, "").c_str(), mode);
  if (!description.empty()) TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description.c_str());
  for (TiffPage& page : pages) {
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, page.height);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, page.width);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    page.tags(tiff);
    const auto write = TIFFIsTiled(tiff) != 0 ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
    for (std::uint32_t i = 0; i < page.blocks.size(); ++i)
      write(tiff, i, page.blocks[i].data(), std::ssize(page.blocks[i]));
    TIFFWriteDirectory(tiff);
  }
  TIFFClose(tiff);
  return path;
}

/// One-pixel pages with the values 0, 1, 2 and so on.
inline std::vector<TiffPage> numbered_pages(int count) {
  std::vector<TiffPage> pages(count);
  for (int i = 0; i < count; ++i) pages[i].blocks = {std::string(1, static_cast<char>(i))};
  return pages;
}

inline Bytes random_bytes(Index count, Key key) {
  Bytes bytes(count);
  for (Index i = 0; i < count; ++i) bytes[i] = static_cast<unsigned char>(key.below(256, i));
  return bytes;
}

}  // namespace io_test
