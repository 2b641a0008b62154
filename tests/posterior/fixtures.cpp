// Files that released versions wrote. They are never rewritten: a later format must go on opening them.
#include "problems.hpp"

using namespace ppde;

namespace {

Path fixture(const char* name) { return Path(PPDE_TESTS_DIR) / "fixtures" / name; }

/// What the fixtures were trained on, for denoising. Sixteenths are exact on every machine.
Images sixteenths() {
  auto images = make_array<Images>(40, 1, 4, 4);
  for (std::size_t i = 0; i < images.size(); ++i)
    images.data()[i] = static_cast<float>((i * i + i / 16) % 17) / 16;
  return images;
}

}  // namespace

TEST_CASE("models of format 1 give the answers that they gave when written") {
  const Json answers = Json::parse(bytes_of(fixture("answers-v1.json")));
  REQUIRE(answers.size() == 2);
  for (const auto& [name, expected] : answers.items()) {
    const Posterior posterior = with_model<Single>(
        fixture(name.c_str()), [](const auto& model) { return model.posterior(image_at(sixteenths(), 0)); });
    const density::Point v = posterior.project(image_at(sixteenths(), 0));
    CHECK_THAT(v[0], WithinAbs(expected.at("v").at(0).get<double>(), 1e-4));
    CHECK_THAT(v[1], WithinAbs(expected.at("v").at(1).get<double>(), 1e-4));
    CHECK_THAT(posterior.density(v), WithinRel(expected.at("density").get<double>(), 0.01));
  }
}

TEST_CASE("a checkpoint of format 1 resumes from where it stood") {
  const Scratch scratch;
  std::filesystem::copy_file(fixture("checkpoint-v1.safetensors"), scratch / "checkpoint");
  const Json stored = Archive::load(scratch / "checkpoint").description;
  std::string first_stage;
  const Fast model = Fast::train(sixteenths(), Denoise{0.25},
                                 {.supervision = {.observer =
                                                      [&](const train::Progress& now) {
                                                        first_stage =
                                                            first_stage.empty() ? now.stage : first_stage;
                                                      },
                                                  .checkpoint = scratch / "checkpoint",
                                                  .resume = true}});
  CHECK(first_stage == "directions");
  CHECK(Json(model.config().history.at("restorer")) == stored.at("stages").at("restorer").at("history"));
}
