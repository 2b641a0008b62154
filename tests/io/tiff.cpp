#include "io/files.hpp"

namespace io_test {

TEST_CASE("TIFF keeps all 16 bits, in either byte order and as BigTIFF") {
  const Scratch dir;
  const TiffPage page{2, 2, {raw<std::uint16_t>({0, 447, 4095, 65535})}, [](TIFF* tiff) {
                        TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 16);
                      }};
  for (const char* mode : {"wl", "wb", "w8l", "w8b"})
    CHECK(values_of(read_images(put_tiff(dir / "a.tif", {page}, "", mode))) ==
          over(65535, {0, 447, 4095, 65535}));
}

TEST_CASE("TIFF: packed bits, palettes and min-is-white") {
  const Scratch dir;
  const auto read = [&](int bits, int photometric, const Bytes& row) {
    const auto tags = [&](TIFF* tiff) {
      TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, bits);
      TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, photometric);
      const std::array<std::uint16_t, 4> red{0, 10, 20, 30}, other{5, 6, 7, 8};
      if (photometric == PHOTOMETRIC_PALETTE)
        TIFFSetField(tiff, TIFFTAG_COLORMAP, red.data(), other.data(), other.data());
    };
    return values_of(read_images(put_tiff(dir / "a.tif", {{1, 2, {raw(row)}, tags}})));
  };
  CHECK(read(1, PHOTOMETRIC_MINISWHITE, {0x80}) == Floats{0, 1});
  CHECK(read(12, PHOTOMETRIC_MINISBLACK, {0x1b, 0xff, 0xff}) == over(65535, {447, 4095}));
  CHECK(read(2, PHOTOMETRIC_PALETTE, {0b11'01'0000}) == over(65535, {30, 10, 8, 6, 8, 6}));
  CHECK_THAT(refusal([&] { read(8, PHOTOMETRIC_SEPARATED, {0, 0}); }), mentions("CMYK"));
}

TEST_CASE("TIFF: tiles that overhang the image, with planar or interleaved colours") {
  const Scratch dir;
  const bool planar = GENERATE(false, true);
  const Index height = 33, width = 47, tile = 16, tiles = 9;
  const Bytes planes = random_bytes(3 * height * width, Key(1));
  std::vector<std::string> blocks(planar ? 3 * tiles : tiles, std::string(tile * tile * (planar ? 1 : 3), 0));
  for (Index i = 0; i < std::ssize(planes); ++i) {
    const Index x = i % width, y = i / width % height, c = i / (width * height);
    const Index block = y / tile * 3 + x / tile, pixel = y % tile * tile + x % tile;
    (planar ? blocks[c * tiles + block][pixel] : blocks[block][3 * pixel + c]) = static_cast<char>(planes[i]);
  }
  const auto tags = [&](TIFF* tiff) {
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, 3);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 16);
    TIFFSetField(tiff, TIFFTAG_TILELENGTH, 16);
  };
  const Stack stack = read_images(put_tiff(dir / "a.tif", {{height, width, blocks, tags}}));
  CHECK(stack.rgb);
  const TiffPage page{height, width, blocks, tags};
  CHECK(shape_of(read_images(put_tiff(dir / "b.tif", {page, page}, "ImageJ=1.54\nimages=2\nchannels=2\n"))) ==
        Shape{2, 3, height, width});
  CHECK(shape_of(stack) == Shape{1, 3, height, width});
  CHECK(values_of(stack) == over(255, Floats(planes.begin(), planes.end())));
}

TEST_CASE("TIFF: three grey slices are three images, thumbnails are none, and unequal pages are refused") {
  const Scratch dir;
  auto pages = numbered_pages(3);
  CHECK(shape_of(read_images(put_tiff(dir / "a.tif", pages))) == Shape{3, 1, 1, 1});
  CHECK(values_of(read_image(dir / "a.tif", 2)) == over(255, {2}));
  pages[1] = {1, 2, {"ab"}};
  CHECK_THAT(refusal_of(put_tiff(dir / "a.tif", pages)), mentions("page 1"));
  pages[1].tags = [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE); };
  CHECK(values_of(read_images(put_tiff(dir / "a.tif", pages))) == over(255, {0, 2}));
}

TEST_CASE("TIFF: descriptions say which pages are channels") {
  const Scratch dir;
  const auto read = [&](const std::string& description) {
    return read_images(put_tiff(dir / "a.tif", numbered_pages(6), description));
  };
  const auto ome = [](const char* order, int slices, const char* inner = "") {
    return text(R"(<OME><Image><Pixels DimensionOrder=")", order,
                R"(" PhysicalSizeX="90" PhysicalSizeXUnit="nm" SizeC="2" SizeT="1" SizeZ=")", slices, "\">",
                inner, "</Pixels></Image></OME>");
  };
  for (const std::string& description :
       {text("ImageJ=1.54\nimages=6\nchannels=2\nslices=3\n"), ome("XYCZT", 3), ome("XYZCT", 1),
        text(R"({"shape": [3, 2, 1, 1]})")}) {
    CAPTURE(description);
    CHECK(shape_of(read(description)) == Shape{3, 2, 1, 1});
    CHECK(values_of(read(description)) == over(255, {0, 1, 2, 3, 4, 5}));
  }
  const Stack slices_first = read(ome("XYZCT", 3));
  CHECK(values_of(slices_first) == over(255, {0, 3, 1, 4, 2, 5}));
  CHECK(slices_first.pixel_size.value().x == 90);
  CHECK(slices_first.pixel_size.value().unit == "nm");
  CHECK(values_of(read(
            ome("XYCZT", 3,
                R"(<TiffData IFD="2" PlaneCount="4"/><TiffData FirstZ="2" IFD="0" PlaneCount="2"/>)"))) ==
        over(255, {2, 3, 4, 5, 0, 1}));
  CHECK(values_of(read(ome("XYCZT", 3, R"(<TiffData /></Pixels><Pixels><TiffData IFD="6"/>)"))) ==
        over(255, {0, 1, 2, 3, 4, 5}));
  CHECK_THAT(refusal([&] { read(ome("XYCZT", 4)); }), mentions("declares 8 planes"));
  CHECK_THAT(refusal([&] { read(ome("XYCZT", 2'000'000'000)); }), mentions("limit"));
}

TEST_CASE("TIFF: a pixel size is finite and positive, and its unit is UTF-8") {
  const Scratch dir;
  const auto pixel_size = [&](const std::string& attributes) {
    const nlohmann::json json = describe(
        put_tiff(dir / "a.tif", numbered_pages(1), R"(<OME DimensionOrder="XYCZT" SizeC="1" )" + attributes));
    return json.value("pixel_size", nlohmann::json()).dump();
  };
  CHECK(pixel_size(R"(PhysicalSizeX="nan")") == "null");
  CHECK(pixel_size(R"(PhysicalSizeX="2" PhysicalSizeY="-1" PhysicalSizeZ="inf")") ==
        R"({"unit":"µm","x":2.0,"y":2.0})");
  CHECK(pixel_size("PhysicalSizeX=\"2\" PhysicalSizeXUnit=\"\xc5\"") ==
        "{\"unit\":\"\uFFFD\",\"x\":2.0,\"y\":2.0}");
}

TEST_CASE("an ImageJ or tifffile stack with one directory gives all its images or a refusal") {
  const Scratch dir;
  const std::string description = GENERATE(as<std::string>{}, "ImageJ=1.54\nimages=3\nslices=3\n",
                                           R"({"shape": [3, 1, 2], "truncated": true})");
  const TiffPage first{
      1, 2, {raw<std::uint16_t>({1, 2})}, [](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 16); }};
  // libtiff puts the directory after the first plane, where it must not pass for pixels.
  CHECK_THAT(refusal_of(put_tiff(dir / "a.tif", {first}, description, "wb")), mentions("declares 3 planes"));

  // ImageJ puts the planes last.
  std::string bytes = contents(dir / "a.tif");
  const auto strip_offsets = bytes.find(std::string{1, 0x11, 0, 4, 0, 0, 0, 1});
  REQUIRE(strip_offsets != std::string::npos);
  REQUIRE(bytes.size() < 256);
  bytes[strip_offsets + 11] = static_cast<char>(bytes.size());
  bytes += std::string{0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6};
  CHECK(values_of(read_images(put(dir / "a.tif", bytes))) == over(65535, {1, 2, 3, 4, 5, 6}));
  bytes.pop_back();
  CHECK_THAT(refusal_of(put(dir / "a.tif", bytes)), mentions("declares 3 planes"));
}

TEST_CASE("a saved 16-bit stack keeps its units, axes and pixel size") {
  const Scratch dir;
  const auto tags = [](TIFF* tiff) {
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 16);
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, 10.0);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, 5.0);
  };
  std::vector<TiffPage> pages(12);
  for (int i = 0; i < 12; ++i) pages[i] = {2, 3, {raw(random_bytes(12, Key(i)))}, tags};
  const Stack original = read_images(
      put_tiff(dir / "a.tif", pages,
               "ImageJ=1.54\nimages=12\nchannels=3\nslices=2\nframes=2\nunit=\\u00B5m\nspacing=0.5\n"));
  write_tiff(dir / "b.tif", original.pixels, original);
  const Stack saved = read_images(dir / "b.tif");
  CHECK(values_of(saved) == values_of(original));
  CHECK(saved.frames == 2);
  CHECK_FALSE(saved.rgb);
  const nlohmann::json json = describe(dir / "b.tif");
  CHECK(json.at("type").dump() == R"("uint16")");
  CHECK(json.at("shape").dump() == "[4,3,2,3]");
  CHECK(json.at("pixel_size").dump() == R"({"unit":"µm","x":0.1,"y":0.2,"z":0.5})");
  CHECK_THAT(text(describe(saved)), mentions("0.1 × 0.2 µm"));
}

TEST_CASE("write_tiff clamps integers and keeps floats") {
  const Scratch dir;
  const Images images = images_of({1, 3, 1, 1}, over(255, {-3, 260, 7.6F}));
  Metadata like;
  like.rgb = GENERATE(false, true);
  const auto saved_as = [&](SampleType type) {
    like.type = type;
    write_tiff(dir / "a.tif", images, like);
    const Stack stack = read_images(dir / "a.tif");
    CHECK(stack.type == type);
    CHECK(stack.rgb == like.rgb);
    return values_of(stack);
  };
  CHECK(saved_as(SampleType::uint8) == over(255, {0, 255, 8}));
  CHECK(saved_as(SampleType::int8) == over(127, {-1, 127, 4}));
  CHECK(saved_as(SampleType::float32) == values_of(images));
  CHECK(saved_as(SampleType::float64) == values_of(images));
}

}  // namespace io_test
