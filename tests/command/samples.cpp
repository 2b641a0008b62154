// `ppde samples`, on samples of a known distribution.
#include "workplace.hpp"

namespace {

/// Colour images of 8×8 with two modes along pixel 0, and a smaller spread along pixel 1.
void write_two_modes(const Path& path) {
  std::vector<float> values(std::size_t{600} * 192, 0.5);
  for (Index i = 0; i < 600; ++i) {
    values[i * 192] = static_cast<float>((i % 4 == 0 ? 3 : -1) + 0.2 * Key(1).normal(i));
    values[i * 192 + 1] = static_cast<float>(0.5 * Key(2).normal(i));
  }
  io::write_npy(path, values.data(), {600, 3, 8, 8});
}

}  // namespace

TEST_CASE("a user's samples give a result folder that says it is not calibrated") {
  const Workplace here;
  write_two_modes(here / "draws.npy");
  const Outcome outcome = here.run("samples draws.npy --out own");
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.err, mentions("not calibrated"));
  CHECK_THAT(contents(here / "own/explorer.html"),
             mentions("not calibrated") && mentions("\"measured\":false"));
  CHECK_THAT(contents(here / "own/directions.npy"), mentions("(2, 3, 8, 8)"));
  const json summary = json::parse(contents(here / "own/summary.json"));
  REQUIRE(summary.at("modes").size() == 2);
  CHECK_THAT(summary["modes"][1].at("probability").get<double>(), WithinAbs(0.25, 0.01));
  CHECK_THAT(summary["modes"][1].at("v")[0].get<double>(), WithinAbs(3, 0.15));
  CHECK_THAT(summary.at("share_in_subspace").get<double>(), WithinAbs(1, 1e-4));
  CHECK(summary.at("contours").at("90").at("calibrated") == false);

  here.succeed(
      "samples draws.npy --subspace own --truth draws.npy --measurement digits.npy --index 4 --out given");
  const json again = json::parse(contents(here / "given/summary.json"));
  CHECK(again.at("modes") == summary.at("modes"));
  CHECK_THAT(again.at("truth").at("v")[0].get<double>(), WithinAbs(3, 0.6));

  here.refuses("samples draws.npy --out own", 1, "--overwrite");
  here.refuses("samples draws.npy --dims 3 --out new", 1, "only 2 direction");
  here.refuses("samples digits.npy --subspace own --out new", 1, "one shape");
  here.refuses("samples draws.npy --truth digits.npy --out new", 1, "the shape of x0");
  here.refuses("samples draws.npy --subspace own --dims 1 --out new", 2, "--dims");
  CHECK_FALSE(fs::exists(here / "new"));
}
