// Small files whose headers declare far more than they hold, or than a machine has.
#include <sys/resource.h>

#include <ctime>

#include "io/files.hpp"
#include "ppde/train/archive.hpp"

namespace io_test {
namespace {

// A sanitizer reserves terabytes of address space, and slows everything down.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool capped = false;
#else
constexpr bool capped = true;
#endif

/// Limits this process to 1 GiB of address space while it lives.
class MemoryCap {
 public:
  MemoryCap() {
    getrlimit(RLIMIT_AS, &before_);
    const rlimit cap{rlim_t{1} << 30, before_.rlim_max};
    require(!capped || setrlimit(RLIMIT_AS, &cap) == 0, "cannot cap the memory");
  }
  MemoryCap(const MemoryCap&) = delete;
  MemoryCap& operator=(const MemoryCap&) = delete;
  ~MemoryCap() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

void check_refused_at_once(const Path& path, const std::string& cause) {
  const MemoryCap cap;
  const std::clock_t start = std::clock();
  const std::string message =
      path.extension() == ".model" ? refusal([&] { Archive::load(path); }) : refusal_of(path);
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  CAPTURE(path);
  CHECK_THAT(message, mentions(path.string()) && mentions(cause));
  CHECK(seconds < (capped ? 0.5 : 5));
}

std::string big_endian(std::uint32_t number) { return idx_bytes({number}, {}).substr(4); }

std::string png_chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  const auto crc = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return big_endian(static_cast<std::uint32_t>(data.size())) + body +
         big_endian(static_cast<std::uint32_t>(crc));
}

/// A PNG of one grey pixel that claims another size. `chunks` come before its data.
Path put_png_claiming(const Path& path, std::uint32_t side, const std::string& chunks = "") {
  const std::string png = contents(put_grey_png(path, {255}));
  return put(path, png.substr(0, 8) +
                       png_chunk("IHDR", big_endian(side) + big_endian(side) + png.substr(24, 5)) + chunks +
                       png.substr(33));
}

Path put_jpeg_claiming(const Path& path, std::uint16_t side) {
  std::string jpeg = contents(put_jpeg(path, 8, 8, Bytes(64)));
  const std::string size = big_endian(side).substr(2);
  return put(path, jpeg.replace(jpeg.find("\xff\xc0") + 5, 4, size + size));
}

/// One compressed strip, since libtiff would cut an uncompressed one into smaller ones.
TiffPage page_claiming(std::uint32_t side) {
  return {side, side, {"a"}, [side](TIFF* tiff) {
            TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_PACKBITS);
            TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, side);
            TIFFWriteBufferSetup(tiff, nullptr, 1024);
          }};
}

std::string repeated(const std::string& part, Index times) {
  std::string whole;
  for (Index i = 0; i < times; ++i) whole += part;
  return whole;
}

Path put_model(const Path& path, const std::string& tensors, const std::string& config = "{}") {
  const std::string header = text(R"({"__metadata__":{"format":"ppde model","format_version":"1","config":")",
                                  config, R"(","checksum":"0"},)", tensors, '}');
  return put(path, raw<std::uint64_t>({header.size()}) + header);
}

std::string tensor(const std::string& shape, const std::string& end) {
  return text(R"("w":{"dtype":"F32","shape":[)", shape, R"(],"data_offsets":[0,)", end, "]}");
}

}  // namespace

TEST_CASE("oversized array headers are refused at once, in 1 GiB") {
  const Scratch dir;
  check_refused_at_once(put_npy(dir / "wide.npy", "<f4", "(4000000000, 4000000000)", "abcd"), "limit");
  check_refused_at_once(put_npy(dir / "long.npy", "<f4", "(9000000000000000000, 9, 9)", "abcd"), "shorter");
  check_refused_at_once(put(dir / "dict.npy", "\x93NUMPY\x02" + std::string(1, 0) + "\xff\xff\xff\xff"),
                        "limit");
  for (const auto put_idx : {put, put_gzip}) {
    check_refused_at_once(put_idx(dir / "wide.idx", idx_bytes({1, ~0U, ~0U}, {1})), "limit");
    check_refused_at_once(put_idx(dir / "long.idx", idx_bytes({~0U, 28, 28}, {1})), "shorter");
  }
}

TEST_CASE("oversized PNG and JPEG headers are refused at once, in 1 GiB") {
  const Scratch dir;
  check_refused_at_once(put_png_claiming(dir / "widest.png", 2'000'000'000), "damaged");
  check_refused_at_once(put_png_claiming(dir / "wider.png", 1'000'000), "limit");
  check_refused_at_once(put_png_claiming(dir / "wide.png", 30'000), "shorter");
  check_refused_at_once(put_png_claiming(dir / "chunk.png", 1, big_endian(2'000'000'000) + "tEXt"),
                        "damaged");
  check_refused_at_once(put_jpeg_claiming(dir / "wider.jpg", 65'000), "limit");
  if (capped) check_refused_at_once(put_jpeg_claiming(dir / "wide.jpg", 30'000), "not free");
}

TEST_CASE("a PNG's compressed text is not unpacked") {
  const Scratch dir;
  const Bytes comment(7'000'000, 'a');
  Bytes packed(10'000);
  uLongf size = packed.size();
  REQUIRE(compress(packed.data(), &size, comment.data(), comment.size()) == Z_OK);
  packed.resize(size);
  const std::string chunk = png_chunk("zTXt", std::string{'k', 0, 0} + raw(packed));
  const Path path = put_png_claiming(dir / "a.png", 1, repeated(chunk, 500));
  const MemoryCap cap;
  const std::clock_t start = std::clock();
  CHECK(values_of(read_images(path)) == Floats{1});
  CHECK(std::clock() - start < CLOCKS_PER_SEC / 2);
}

TEST_CASE("oversized TIFF tags and descriptions are refused at once, in 1 GiB") {
  const Scratch dir;
  const auto described = [&](const std::string& description) {
    return put_tiff(dir / "described.tif", numbered_pages(1), description);
  };
  const auto ome = [](Index slices) {
    return text(R"(<OME DimensionOrder="XYCZT" SizeC="1" SizeZ=")", slices, "\">");
  };
  check_refused_at_once(described("ImageJ=1.54\nimages=9000000000\n"), "limit");
  check_refused_at_once(described("ImageJ=1.54\nimages=16000000\n"), "holds fewer");
  check_refused_at_once(described(R"({"shape": [9000000000, 1, 1], "truncated": true})"), "limit");
  check_refused_at_once(described(ome(9'000'000'000)), "limit");
  check_refused_at_once(described(ome(16'000'000) + repeated("<TiffData />", 20)), "holds fewer");

  check_refused_at_once(put_tiff(dir / "wider.tif", {page_claiming(40'000)}), "limit");
  check_refused_at_once(put_tiff(dir / "many.tif", std::vector(20, page_claiming(30'000))),
                        "limit is 64 GiB");
  const auto huge_tiles = [](TIFF* tiff) {
    TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 1 << 15);
    TIFFSetField(tiff, TIFFTAG_TILELENGTH, 1 << 15);
    TIFFWriteBufferSetup(tiff, nullptr, 1024);
  };
  check_refused_at_once(put_tiff(dir / "tiled.tif", {{1, 1, {"a"}, huge_tiles}}), "far more than its image");
  if (!capped) return;
  check_refused_at_once(put_tiff(dir / "wide.tif", {page_claiming(30'000)}), "not free");
  // The pixels fit, but not beside the strip that they are decoded from.
  check_refused_at_once(put_tiff(dir / "strip.tif", {page_claiming(15'000)}), "memory");
}

TEST_CASE("oversized model headers are refused at once, in 1 GiB") {
  const Scratch dir;
  const Path path = dir / "a.model";
  check_refused_at_once(put(path, raw<std::uint64_t>({4'000'000'000}) + "{}"), "over 100 MB");
  check_refused_at_once(put(path, raw<std::uint64_t>({99'000'000}) + "{}"), "cut off");
  check_refused_at_once(put_model(path, tensor("1000000,1000000", "4000000000000")), "cut off");
  for (const char* shape :
       {"4294967296,4294967296,0", "0,18446744073709551615", "1,1,1,1,1,0", "-1", "1e300"})
    check_refused_at_once(put_model(path, tensor(shape, "0")), "is damaged: copy");
  check_refused_at_once(put_model(path, tensor("0", "1e300")), "is damaged: copy");

  const std::string nested = std::string(500'000, '[') + std::string(500'000, ']');
  check_refused_at_once(put_model(path, tensor("0", "0"), nested), "too deeply");
  check_refused_at_once(put_model(path, R"("__metadata__":)" + nested), "too deeply");
  check_refused_at_once(put_model(path, tensor(repeated("[],", 1'100'000) + "0", "0")), "lists too much");
  if (!capped) return;
  std::filesystem::resize_file(put_model(path, tensor("500000000", "2000000000")), 2'000'001'000);
  check_refused_at_once(path, "more memory");
}

TEST_CASE("brackets and quotes in a model's strings do not count as nesting") {
  const Scratch dir;
  const Archive archive{"model", {{"name", repeated(R"(\"[{\)", 100)}}};
  archive.save(dir / "a");
  CHECK(Archive::load(dir / "a").description.dump() == archive.description.dump());
}

}  // namespace io_test
