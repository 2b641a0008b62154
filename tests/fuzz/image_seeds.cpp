#include "fuzz/targets.hpp"
#include "io/files.hpp"

namespace fuzz {

void seed_arrays(const Path& folder) {
  using namespace io_test;
  const Bytes samples = random_bytes(240, Key(1));
  int count = 0;
  for (const char* type : {"|b1", "|u1", ">i2", "<u4", "<i8", "<f2", ">f4", "<f8"})
    for (const char* shape : {"(5, 6)", "(2L, 3L, 5L)", "(1, 5, 2, 3)", "(2, 3, 2, 2)"}) {
      ++count;
      put_npy(folder / text(count, ".npy"), type, shape, raw(samples), count % 3 == 0);
    }
  for (const char type : {'\x08', '\x09', '\x0b', '\x0c', '\x0d', '\x0e'}) {
    std::string idx = type % 2 == 0 ? idx_bytes({2, 3, 5}, samples) : idx_bytes({2, 1, 3, 5}, samples);
    idx[2] = type;
    put(folder / text(int{type}, ".idx"), idx);
    put_gzip(folder / text(int{type}, ".gz"), idx);
  }
}

void seed_tiff(const Path& folder) {
  using namespace io_test;
  const auto tags = [](TIFF* file) {
    TIFFSetField(file, TIFFTAG_XRESOLUTION, 1000.0);
    TIFFSetField(file, TIFFTAG_YRESOLUTION, 500.0);
  };
  const TiffPage page{2, 3, {"abcdef"}, tags};
  const char* placed_planes =
      R"(<OME><Pixels DimensionOrder="XYZCT" SizeC="2" SizeT="1" SizeZ="3" PhysicalSizeX="9" )"
      R"(PhysicalSizeY="8" PhysicalSizeZ="7" PhysicalSizeXUnit="nm" PhysicalSizeZUnit="nm"><TiffData )"
      R"(IFD="2" PlaneCount="4"/><TiffData FirstC="1" FirstT="0" FirstZ="1" IFD="0"/></Pixels></OME>)";
  int count = 0;
  for (const std::string description :
       {"ImageJ=1.54\nimages=6\nchannels=2\nslices=1\nframes=3\nunit=micron\nspacing=0.5\n",
        R"({"shape": [3, 2, 2, 3]})", R"({"shape": [6, 2, 3], "truncated": true})", placed_planes,
        R"(<OME><Pixels DimensionOrder="XYCTZ" SizeC="3" PixelSizeX="1e3"><UUID FileName="b.tif"/></OME>)"}) {
    ++count;
    put(folder / text(count, ".txt"), '\5' + description);
    put_tiff(folder / text(count, ".tif"), std::vector(6, page), description, count % 2 == 0 ? "w8" : "wb");
    // Planes without directories follow the one directory, as ImageJ saves them.
    std::string stack = contents(put_tiff(folder / text(count, "-raw.tif"), {page}, description, "wb"));
    const auto strip_offsets = stack.find(std::string{1, 0x11, 0, 4, 0, 0, 0, 1});
    png_save_uint_32(reinterpret_cast<png_bytep>(&stack.at(strip_offsets + 8)),
                     static_cast<png_uint_32>(stack.size()));
    put(folder / text(count, "-raw.tif"), stack + std::string(36, 'a'));
  }
}

void seed_pictures(const Path& folder) {
  using namespace io_test;
  const Bytes samples = random_bytes(120, Key(1));
  for (const png_uint_32 format : {png_uint_32{PNG_FORMAT_GRAY}, PNG_FORMAT_RGBA, PNG_FORMAT_LINEAR_RGB})
    put_png(folder / text(format, ".png"), 3, 5, format, raw(samples));
  for (unsigned char orientation = 1; orientation <= 8; ++orientation) {
    const Bytes exif{'E', 'x', 'i', 'f',  0, 0, 'M', 'M', 0, 42, 0, 0,           0, 8,
                     0,   1,   1,   0x12, 0, 3, 0,   0,   0, 1,  0, orientation, 0, 0};
    put(folder / text(int{orientation}, ".exif"), raw(exif));
    put_jpeg(folder / text(int{orientation}, ".jpg"), 4, orientation % 2 == 0 ? 30 : 10, samples, exif);
  }
}

}  // namespace fuzz
