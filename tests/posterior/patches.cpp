// Images of any size, and subspaces that the user brings.
#include <set>

#include "problems.hpp"

using namespace ppde;

namespace {

/// Images of random sizes, `per_file` to a file, whose pixels say where they lie: 10,000 × image + 100 × row
/// + column.
class Labelled : public ImageSet {
 public:
  Labelled(Index count, Index per_file, Key key, Index factor = 1)
      : count_(count), per_file_(per_file), factor_(factor), key_(key) {}

  Index size() const override { return count_; }
  Index channels() const override { return 1; }
  Entry entry(Index image) const override {
    return {(8 + 2 * key_.below(12, 2 * image)) / factor_, (8 + 2 * key_.below(12, 2 * image + 1)) / factor_,
            image / per_file_};
  }
  std::shared_ptr<const float> pixels(Index image) const override {
    const auto values = std::make_shared<std::vector<float>>();
    for (Index row = 0; row < entry(image).height; ++row)
      for (Index col = 0; col < entry(image).width; ++col)
        values->push_back(static_cast<float>(10'000 * image + factor_ * (100 * row + col)));
    return {values, values->data()};
  }

 private:
  Index count_, per_file_, factor_;
  Key key_;
};

}  // namespace

TEST_CASE(
    "patches tile their images without overlap, roam inside them, and stay aligned with their measurements") {
  const Key key(GENERATE(1, 2, 3));
  const Dataset<Single> data(Corpus({.clean = std::make_shared<Labelled>(9, 1, key),
                                     .inputs = std::make_shared<Labelled>(9, 1, key, 2),
                                     .patch = 6}));
  const Indices<Single> all({data.size()}, train::first_indices(data.size()));
  const auto tiles = data.draw(all, key).clean.to_vector();
  CHECK(std::set(tiles.begin(), tiles.end()).size() == tiles.size());

  const Drawn<Single> roaming = data.draw(all, key, {.roams = true});
  const auto x = roaming.clean.to_vector(), y = roaming.measured.to_vector();
  CHECK(x != tiles);
  for (Index i = 0; i < data.size(); ++i) {
    CHECK(static_cast<Index>(x[36 * i]) / 10'000 == static_cast<Index>(tiles[36 * i]) / 10'000);
    CHECK(x[36 * i + 35] == x[36 * i] + 505);
    CHECK(y[9 * i] == x[36 * i]);
    CHECK(y[9 * i + 8] == x[36 * i] + 404);
  }
}

TEST_CASE("no file has patches on two sides of the split") {
  const Index per_file = GENERATE(1, 3);
  const Dataset<Single> data(
      Corpus({.clean = std::make_shared<Labelled>(60, per_file, Key(per_file)), .patch = 8}), Denoise{1});
  Workload work = workload_of(data, {});
  const Recipe recipe = FastPreset::plan(work);
  const Frame<Single> frame(work.problem);
  train::Session session(0);
  const Training<Single> training(session, data, frame, recipe);
  std::map<Index, const void*> sides;
  for (const auto* side : {&training.learning, &training.validation, &training.calibration}) {
    REQUIRE_FALSE(side->empty());
    const auto corners = data.draw({{std::ssize(*side)}, *side}, Key()).clean.to_vector();
    for (std::size_t i = 0; i < corners.size(); i += 64)
      CHECK(sides.emplace(static_cast<Index>(corners[i]) / 10'000 / per_file, side).first->second == side);
  }
  CHECK(std::ssize(sides) == 60 / per_file);

  std::vector<Index> order = training.learning;
  data.corpus().tiling().arrange(order, Key(1));
  CHECK(order != training.learning);
  CHECK(std::ranges::is_permutation(order, training.learning));
}

TEST_CASE("unequal images need patches that fit, and the error names one that does not") {
  const ImageSource images = std::make_shared<Labelled>(9, 1, Key());
  CHECK_THROWS_WITH(Corpus({images}), mentions("take patches"));
  CHECK_THROWS_WITH(Corpus({.clean = images, .patch = 31}),
                    mentions("image 0") && mentions("smaller than a patch"));
  CHECK(Corpus({.clean = images, .patch = suggested_patch(*images)}).tiling().size() >= 9);
}

TEST_CASE("a standard error counts a file's patches as one") {
  std::vector<Score> scores(400);
  for (Index i = 0; i < 400; ++i)
    scores[i] = {.nll = std::floor(static_cast<double>(i) / 100), .group = i / 100};
  // The standard error of the mean of 0, 1, 2 and 3.
  CHECK_THAT(Evaluation(scores, {}, 2).nll().standard_error, WithinRel(std::sqrt(5. / 12), 1e-12));
}

TEST_CASE("a density is learned on the user's own restorations and directions, in any units") {
  // Each image is its restoration, plus ± 1 along its own direction, plus noise.
  constexpr Index count = 4000, size = 18;
  const double unit = GENERATE(1., 6e4);
  auto clean = make_array<Images>(count, 2, 3, 3), restored = clean, direction = clean;
  for (Index i = 0; i < count * size; ++i) {
    const double along = (Key(1).below(2, i) == 0 ? 1 : -1) / std::sqrt(double{size}),
                 side = Key(2).below(2, i / size) == 0 ? 1 : -1;
    direction.data()[i] = static_cast<float>(along),
    restored.data()[i] = static_cast<float>(unit * Key(3).normal(i));
    clean.data()[i] = static_cast<float>(restored.data()[i] + unit * (side * along + 0.1 * Key(4).normal(i)));
  }
  const Corpus corpus({clean, restored, restored, {direction}});
  const Fast model = Fast::train(Dataset<Single>(corpus), brief(600, 1));
  CHECK(model.config().history.size() == 1);
  CHECK_THAT(model.evaluate(corpus).nll().mean,
             WithinAbs(std::log(2 * 0.1 * unit) + half_log_two_pi + 0.5, 0.08));

  const Posterior posterior =
      model.posterior(image_at(restored, 5), {}, {image_at(restored, 5), image_at(direction, 5)});
  CHECK_THAT(posterior.x0()(1, 2, 0), WithinAbs(restored(5, 1, 2, 0), 1e-5 * unit));
  CHECK_THAT(posterior.directions()(0, 1, 2, 0), WithinAbs(direction(5, 1, 2, 0), 1e-4));
  CHECK_THAT(posterior.sigma()[0], WithinRel(1., 1e-3));
  CHECK(posterior.modes().size() == 2);
  CHECK_THROWS_WITH(model.posterior(image_at(restored, 5)), mentions("takes a restoration and 1 direction"));
  CHECK_THROWS_WITH(Fast::train(Dataset<Single>(corpus), brief(1, 2)), mentions("only 1 directions"));
}

TEST_CASE("directions are learned around the user's restorations, and duplicate ones stay finite") {
  const Images images = two_patterns(1500, 1, 4, 5);
  Images grey = images, in_other_units = images;
  grey.fill(0.5), in_other_units.fill(128);
  const Corpus corpus({images, {}, grey});
  const Fast model = Fast::train(Dataset<Single>(corpus, all_but_the_top_row(images)), brief(500, 1));
  CHECK_FALSE(model.config().history.contains("restorer"));
  CHECK(model.evaluate(corpus).explained() > 0.9);
  CHECK_THROWS_WITH(Corpus({images, {}, in_other_units}), mentions("same units"));
  CHECK_THROWS_WITH(Dataset<Single>(corpus, Denoise{1}), mentions("belongs to one noisy image"));

  const Image first = image_at(images, 0);
  const Fast twice = Fast::train(Dataset<Single>(Corpus({images, images, grey, {images, images}})), brief(5));
  check_orthonormal(twice.posterior(first, {}, {image_at(grey, 0), first, first}).directions());
}

TEST_CASE("a warp moves pixels no further than its strength allows, in about its share of the images") {
  constexpr Index count = 400, side = 20;
  std::vector<float> columns(count * side * side);
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = static_cast<float>(i % side);
  const Tensor<Single> ramps({count, side, side, 1}, columns);
  const auto moved =
      reduce(math::Max{}, map(fn::Square{}, random_warp(ramps, 0.25, 0.1, Key(1)) - ramps).flattened(), 1)
          .to_vector();
  CHECK_THAT(static_cast<double>(std::ranges::count(moved, 0.F)) / count, WithinAbs(0.75, 0.08));
  CHECK(std::sqrt(std::ranges::max(moved)) < 5.5 * 0.1 * side / 2);
  CHECK(std::sqrt(std::ranges::max(moved)) > 1);
}
