// Folders as a microscopist has them.
#include <csignal>

#include "workplace.hpp"

namespace {

/// Six fields of unequal size, as fields/N.tif with three stains, and with stains 2 and 0 alone in dna/ and
/// gfp/.
void put_fields(const Workplace& here) {
  for (const char* folder : {"fields", "dna", "gfp"}) fs::create_directory(here / folder);
  for (Index i = 0; i < 6; ++i) {
    const Index height = 40 + 3 * i, width = 50 - i;
    auto field = make_array<Images>(1, 3, height, width), stain = make_array<Images>(1, 1, height, width);
    for (Index j = 0; j < std::ssize(field); ++j)
      field.data()[j] = static_cast<float>(0.01 * Key(i).uniform(j));
    io::Metadata like;
    like.type = io::SampleType::uint16, like.pixel_size = {0.1, 0.1, "µm"};
    io::write_tiff(here / text("fields/", i, ".tif"), field, like);
    for (const auto& [folder, channel] : {std::pair("dna/", 2), {"gfp/", 0}}) {
      std::copy_n(&field(0, channel, 0, 0), stain.size(), stain.data());
      io::write_tiff(here / text(folder, i, ".tif"), stain, like);
    }
  }
}

}  // namespace

TEST_CASE("channels of one file train the model that two folders do") {
  const Workplace here;
  put_fields(here);
  here.succeed(training(4, "--inputs gfp --task paired --patch 20 --out folders", "dna"));
  here.succeed(
      training(4, "--channels 2 --input-channels 0 --task paired --patch 20 --out channels", "fields"));
  const std::string figures = here.succeed("evaluate folders --data dna --inputs gfp --json");
  CHECK(json::parse(figures).at("images") == 24);
  CHECK(here.succeed("evaluate channels --data fields --json") == figures);
  CHECK(here.succeed("evaluate channels --data dna --inputs gfp --json") == figures);
  here.refuses("evaluate folders --data dna", 2, "--inputs");
  here.refuses("evaluate channels --data dna", 1, "no channel 2");
  CHECK_THAT(here.run("evaluate folders --data dna --inputs gfp").err, mentions("trained on"));

  here.succeed("posterior folders gfp/3.tif --region 7,11 --truth dna/3.tif --tiff --out first");
  here.succeed("posterior channels fields/3.tif --region 7,11 --truth fields/3.tif --out second");
  CHECK(contents(here / "first/summary.json") == contents(here / "second/summary.json"));
  CHECK(json::parse(contents(here / "first/summary.json")).at("region").at("left") == 11);
  // One field cannot vouch for a contour, however many patches it holds.
  CHECK(json::parse(contents(here / "first/summary.json")).at("contours").at("80").at("calibrated") == false);
  const io::Stack saved = io::read_images(here / "first/x0.tif");
  CHECK(saved.type == io::SampleType::uint16);
  CHECK_THAT(saved.pixel_size.value_or(io::PixelSize{}).x, WithinRel(0.1, 1e-4));
  here.refuses("posterior folders gfp/3.tif --region 30,0 --out third", 1, "does not fit");
  here.refuses(training(4, "--channels 3 --task denoise --out other", "fields"), 1, "numbered 0 to 2");
}

TEST_CASE("unequal images get patches unasked, and a folder gets a posterior for each") {
  const Workplace here;
  put_fields(here);
  CHECK(json::parse(here.succeed("inspect gfp --json")).at("equal_sizes") == false);
  here.succeed(training(2, "--task upscale --factor 3 --out model", "gfp"));
  CHECK(json::parse(here.succeed("inspect model --json")).at("patch") == 39);
  here.succeed("posterior model gfp --simulate --out all");
  CHECK(json::parse(contents(here / "all/5/summary.json")).at("region").at("top") == 8);
  CHECK_THAT(contents(here / "all/explorer.html"), mentions("5.tif"));
  io::write_png(here / "gfp/scale-bar.png",
                crop(image_at(io::read_images(here / "gfp/0.tif").pixels, 0), 0, 0, 6, 40));
  CHECK_THAT(here.run(training(2, "--task denoise --out other", "gfp")).err,
             mentions("scale-bar.png\" is 6×40"));
}

TEST_CASE("the user's own restorations and directions are the ones that come back") {
  const Workplace here;
  put_fields(here);
  here.succeed(training(
      2, "--inputs fields --restorations gfp --directions dna --dims 1 --task paired --patch 8 --out model",
      "dna"));
  here.succeed("evaluate model --data dna --inputs fields --restorations gfp --directions dna");
  here.succeed(
      "posterior model fields --index 2 --region 4,9 --restorations gfp --directions dna --out seen");
  CHECK_THAT(io::read_images(here / "seen/x0.npy").pixels(0, 0, 1, 2),
             WithinAbs(io::read_images(here / "gfp/2.tif").pixels(0, 0, 5, 11), 1e-8));
  here.refuses("posterior model fields/2.tif --out other", 1, "takes a restoration and 1 direction");
}

TEST_CASE("a cache too small for the data changes nothing") {
  const Workplace here;
  io::write_npy(here / "many.npy", io::pen_digits(1500, Key()).data(), {1500, 28, 28});
  here.succeed(training(40, "--task inpaint --out kept", "many.npy"));
  here.succeed(training(40, "--task inpaint --cache 1 --out streamed", "many.npy"));
  CHECK(contents(here / "kept") == contents(here / "streamed"));
}

TEST_CASE("an unwritable checkpoint ends the training with its cause, and keeps the last one") {
  const Workplace here;
  const std::string line = training(100'000, "--task denoise --out model --resume --checkpoint-every 0");
  const pid_t process = here.start(line);
  while (!fs::exists(here / "model.checkpoint") &&
         contents(here / "stderr").find("ppde:") == std::string::npos)
    usleep(1000);
  kill(process, SIGINT);
  CHECK_THAT(here.finish(process).err, mentions("interrupted and saved"));
  const std::string saved = contents(here / "model.checkpoint");
  // A limit on the size of files stands in for a full disk.
  const Outcome full = here.finish(here.start(line, "trap '' XFSZ && ulimit -f 64 && exec"));
  CHECK(full.status == 1);
  CHECK_THAT(full.err, mentions("cannot write") && mentions("model.checkpoint"));
  CHECK(contents(here / "model.checkpoint") == saved);
}
