#include "fuzz/targets.hpp"
#include "io/files.hpp"

namespace fuzz {
namespace {

namespace io = ppde::io;
using ppde::Index;

void check_header(const io::Header& header) {
  expect(header.count > 0 && header.frames > 0 && header.count % header.frames == 0,
         "the frames share the images");
  expect(!header.rgb || header.channels == 3, "RGB has three channels");
  if (const auto& size = header.pixel_size) {
    expect(size->x > 0 && size->y > 0 && size->z >= 0 && std::isfinite(size->x + size->y + size->z),
           "a pixel's size is positive and finite");
    expect(!nlohmann::json(size->unit).dump().empty(), "the unit can be written as JSON");
  }
}

/// Large images are only opened: decoding them would take the time, and reach no other code.
void read_ends(const Path& path) try {
  const auto reader = io::open_file(path);
  const io::Header& header = reader->header();
  check_header(header);
  if (header.image_values() > 1 << 16) return;
  for (const Index index : {header.count - 1, Index{0}}) {
    std::vector<float> image(header.image_values(), std::numeric_limits<float>::quiet_NaN());
    reader->read(index, image.data());
    expect(std::isfinite(std::accumulate(image.data(), image.data() + image.size(), 0.0)),
           "every pixel is written, and finite");
  }
} catch (const ppde::Error& refusal) {
  expect_named(refusal);
}

/// Without this, libpng would stop nearly every input at its first changed chunk.
std::string with_png_checksums(std::string png) {
  const auto* bytes = reinterpret_cast<const io::detail::Byte*>(png.data());
  for (std::size_t chunk = 8; chunk + 12 <= png.size();) {
    const std::size_t length = png_get_uint_32(bytes + chunk), end = chunk + 8 + length;
    if (end + 4 > png.size()) break;
    png_save_uint_32(reinterpret_cast<png_bytep>(&png[end]),
                     static_cast<png_uint_32>(crc32_z(0, bytes + chunk + 4, length + 4)));
    chunk = end + 4;
  }
  return png;
}

bool starts_with_any(std::string_view bytes, std::initializer_list<std::string_view> magics) {
  return std::ranges::any_of(magics, [&](std::string_view magic) { return bytes.starts_with(magic); });
}

}  // namespace

void arrays(const std::string& bytes) {
  if (starts_with_any(bytes, {"\x93", "\x1f", {"\0", 1}})) read_ends(as_file(bytes));
}

/// A whole file, or a count of pages and then the description to give them, which can so change its length.
void tiff(const std::string& bytes) {
  if (starts_with_any(bytes, {"II", "MM"})) return read_ends(as_file(bytes));
  if (!bytes.empty())
    read_ends(io_test::put_tiff(input_file(), io_test::numbered_pages(1 + (bytes[0] & 7)), bytes.substr(1)));
}

/// A whole file, or the EXIF segment of a JPEG.
void pictures(const std::string& bytes) {
  if (bytes.starts_with("\x89PNG")) read_ends(as_file(with_png_checksums(bytes)));
  if (bytes.starts_with("\xff\xd8")) read_ends(as_file(bytes));
  const std::vector<char> segment(bytes.begin(), bytes.end());  // With no spare byte after its end.
  const int orientation = io::detail::exif_orientation({segment.data(), segment.size()});
  expect(orientation >= 0 && orientation <= 8, "the orientation is one of EXIF's");
}

}  // namespace fuzz
