// The ppde command as a process, on files that the tests make.
#include <csignal>
#include <thread>

#include "workplace.hpp"

TEST_CASE("train, evaluate, posterior and inspect work together") {
  const Workplace here;
  const int dims = GENERATE(1, 2, 3);
  here.succeed(training(30, text("--task inpaint --out model --dims ", dims)));
  CHECK_FALSE(fs::exists(here / "model.checkpoint"));
  CHECK(json::parse(here.succeed("inspect model --json --curves curves.svg")).at("dims") == dims);

  const json figures =
      json::parse(here.succeed("evaluate model --data digits.npy --json --figure coverage.png"));
  CHECK(figures.at("images") == 120);
  CHECK(figures.at("residual") < figures.at("squared_error"));
  for (const char* name : {"nll", "nll_stderr", "gaussian_nll"}) CHECK(figures.at(name).is_number());
  CHECK(figures.at("coverage").at("50") < figures.at("coverage").at("98"));

  here.succeed("posterior model digits.npy --index 3 --simulate --tiff --out seen");
  for (const char* name : {"figure.png", "explorer.html", "axes.npy", "density.npy", "x0.tif"})
    CHECK(fs::file_size(here / "seen" / name) > 100);
  CHECK_THAT(contents(here / "seen/x0.npy"), mentions("(1, 28, 28)"));
  CHECK_THAT(contents(here / "seen/directions.npy"), mentions(text('(', dims, ", 1, 28, 28)")));
  const json summary = json::parse(contents(here / "seen/summary.json"));
  CHECK(summary.at("modes").at(0).at("v").size() == static_cast<std::size_t>(dims));
  CHECK(summary.at("outside_mass") < 0.01);
  // The bottom rows are measured, so the restoration repeats them.
  CHECK_THAT(io::read_images(here / "seen/x0.npy").pixels(0, 0, 21, 14),
             WithinAbs(io::pen_digits(120, Key())(3, 0, 21, 14), 1e-6));
}

TEST_CASE("each mistake gets one message, and the right exit status") {
  const Workplace here;
  here.succeed(training(2, "--task denoise --out model"));
  const std::string model = contents(here / "model"), digits = contents(here / "digits.npy");
  write_file(here / "cut.model", {std::string_view(model).substr(0, model.size() / 2)});
  write_file(here / "cut.npy", {std::string_view(digits).substr(0, 5000)});
  io::write_npy(here / "wide.npy", std::vector<float>(600).data(), {20, 30});

  here.refuses("", 2, "subcommand");
  here.refuses("train --data digits.npy --task inpaint --out new --colour", 2, "--colour");
  here.refuses("train --dta digits.npy --task inpaint --out new", 2, "--dta");
  here.refuses("train --data digits.npy --task paint --out new", 2, "inpaint");
  here.refuses("train --data digits.npy --task inpaint --noise 1 --out new", 2,
               "--noise belongs to --task denoise");
  here.refuses("train --data digits.npy --task paired --out new", 2, "--inputs");
  here.refuses("train --data digits.npy --task colorize --out new", 1, "one channel");
  here.refuses("train --data absent.npy --task inpaint --out new", 1, "absent.npy");
  here.refuses("train --data cut.npy --task inpaint --out new", 1, "cut.npy");
  here.refuses("train --data digits.npy --task inpaint --out digits.npy/new", 1, "cannot write");
  here.refuses("evaluate absent --data digits.npy", 1, "absent");
  here.refuses("evaluate cut.model --data digits.npy", 1, "cut off");
  here.refuses("evaluate digits.npy --data digits.npy", 1, "not a ppde model");
  here.refuses("evaluate model --data wide.npy", 1, "(1, 20, 30) but the model takes (1, 28, 28)");
  here.refuses("posterior model wide.npy --out seen", 1, "(1, 20, 30) but the model takes (1, 28, 28)");
  here.refuses("posterior model digits.npy --index 120 --out seen", 1, "120");
  here.refuses("inspect cut.npy", 1, "cut.npy");
  CHECK_FALSE(fs::exists(here / "new"));
  CHECK_FALSE(fs::exists(here / "seen"));
}

TEST_CASE("a flow carries a table to its latents and back") {
  const Workplace here;
  std::vector<float> table(600);
  for (Index i = 0; i < 600; ++i)
    table[i] = static_cast<float>(Key(1).normal(i) + (i % 2 == 0 ? 0 : 50 + Key(1).normal(i - 1)));
  io::write_npy(here / "table.npy", table.data(), {300, 2});
  here.succeed("flow train --data table.npy --steps 100 --out flow");
  here.succeed("flow encode flow table.npy --out latents.npy");
  here.succeed("flow decode flow latents.npy --out back.npy");
  const Images latents = io::read_images(here / "latents.npy").pixels,
               back = io::read_images(here / "back.npy").pixels;
  REQUIRE(back.size() == table.size());
  CHECK(std::ranges::max(latents.storage()) < 6);
  for (std::size_t i = 0; i < table.size(); i += 37) CHECK_THAT(back.data()[i], WithinAbs(table[i], 0.01));
  here.succeed("flow uncertainty flow table.npy --sigma 0.1 --out cloud");
  CHECK(json::parse(contents(here / "cloud/summary.json")).at("samples") == 500);
  here.refuses("flow encode flow digits.npy --out other.npy", 1, "digits.npy");
  here.refuses("evaluate flow --data digits.npy", 1, "not a model");
}

TEST_CASE("a truth is matched to its measurement by name, or not at all") {
  const Workplace here;
  here.succeed(training(2, "--task inpaint --out model"));
  for (const char* name : {"y/a.png", "y/b.png", "x/a.png", "x/c.png"}) {
    fs::create_directories((here / name).parent_path());
    io::write_png(here / name, image_at(io::pen_digits(1, Key()), 0));
  }
  here.refuses("posterior model y --index 1 --truth x --out seen", 1, "c.png");
  here.succeed("posterior model y --index 1 --truth x/c.png --out seen");
  CHECK(json::parse(contents(here / "seen/summary.json")).contains("truth"));
}

TEST_CASE("nothing is replaced unasked") {
  const Workplace here;
  here.succeed(training(2, "--task inpaint --out model"));
  fs::create_directory(here / "seen");
  write_file(here / "seen/figure.png", {"mine"});
  const std::string model = contents(here / "model");
  here.refuses(training(2, "--task denoise --out model"), 1, "--overwrite");
  here.refuses("posterior model digits.npy --out seen", 1, "--overwrite");
  here.refuses("inspect digits.npy --npy model", 1, "--overwrite");
  CHECK(contents(here / "model") == model);
  CHECK(contents(here / "seen/figure.png") == "mine");
  CHECK_FALSE(fs::exists(here / "seen/x0.npy"));
  here.succeed("posterior model digits.npy --count 2 --out seen --overwrite");
  CHECK(fs::exists(here / "seen/1/x0.npy"));
}

TEST_CASE("a training that is killed at 20 random moments, and resumed, ends with the same model") {
  const Workplace here;
  const std::string task =
      "--task denoise --set restorer.size.design=dense --set directions.size.design=dense";
  here.succeed(training(1200, task + " --out straight"));
  const std::string resumed = training(1200, task + " --out resumed --resume --checkpoint-every 0.005");
  int kills = 0;
  // Every fifth is a SIGTERM, which leaves 20 of SIGKILL.
  for (; kills < 25; ++kills) {
    const std::string before = contents(here / "resumed.checkpoint");
    const pid_t process = here.start(resumed);
    // Waiting for progress makes the moments fall inside the training on a machine of any speed.
    while (contents(here / "resumed.checkpoint") == before && !fs::exists(here / "resumed") &&
           contents(here / "stderr").find("ppde:") == std::string::npos)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    std::this_thread::sleep_for(std::chrono::microseconds(Key(1).below(15'000, kills)));
    kill(process, kills % 5 == 4 ? SIGTERM : SIGKILL);
    here.finish(process);
    if (fs::exists(here / "resumed")) break;
  }
  REQUIRE(kills == 25);
  here.refuses(training(1200, task + " --out resumed"), 1, "--resume");
  here.succeed(training(1200, task + " --out resumed --resume"));
  CHECK(contents(here / "straight") == contents(here / "resumed"));
}
