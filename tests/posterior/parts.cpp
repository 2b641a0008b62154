// The parts of a model, alone and replaced by a user's own.
#include "ppde/posterior/heads/mixture.hpp"
#include "problems.hpp"

using namespace ppde;

namespace {

/// The first pixels of the image, about zero.
class FirstPixels {
 public:
  FirstPixels(const Problem& problem, const Recipe& /*recipe*/) : dims_(problem.dims) {}
  void fit(Training<Single>& /*training*/) {}
  void visit(const ParameterVisitor<Single>& /*visitor*/) const {}

  Subspaces<Single> operator()(const Tensor<Single>& y) const {
    const Index count = y.extent(0), values = y.size() / count;
    const auto basis = one_hot<Single>(Indices<Single>({dims_}, train::first_indices(dims_)), values);
    return {zeros<Single>(y.shape()), zeros<Single>({count, 1, 1}) + basis, full<Single>({count, dims_}, 1)};
  }

 private:
  Index dims_;
};

/// Measures nothing at all.
struct Blackout {
  Geometry geometry(const Geometry& plain) const { return plain; }
  Json describe() const { return {{"name", "blackout"}}; }
  Tensor<Single> operator()(const Tensor<Single>& clean, Key /*key*/) const {
    return zeros<Single>(clean.shape());
  }
};

}  // namespace

TEST_CASE("a user's own subspace, head and degradation compose into a model") {
  using Own = Model<Single, FirstPixels, nn::DenseExtractor<Single>, MixtureHead<Single>, FastPreset>;
  const Images images = two_patterns(3000, 1, 2, 3);
  const Own model = Own::train(images, Blackout{}, brief(600));
  // The first two pixels are independent noise.
  CHECK_THAT(model.evaluate(Dataset<Single>(images, Blackout{})).nll().mean,
             WithinAbs(2 * (std::log(0.03) + half_log_two_pi + 0.5), 0.08));
}

TEST_CASE("a mixture integrates to one, and its samples follow it") {
  const Index dims = GENERATE(1, 2, 3);
  const nn::Network<Single, MixtureHead<Single>> head(HeadSize{.dims = dims, .features = 8, .components = 3});
  head.parameters().initialize(Key(dims));
  const auto features = normal<Single>({1, 8}, Key(5));
  const density::Grid grid = energy_of<Single>(head, features, 1).resolve();
  CHECK_THAT(grid.log_normalizer(), WithinAbs(0, 2e-3));

  constexpr Index count = 40'000;
  const auto samples = head.given(features).sample(count, Key(6));
  const auto covariance = grid.covariance();
  for (Index i = 0; i < dims; ++i)
    for (Index j = 0; j <= i; ++j) {
      const auto a = affine(slice(samples, 2, i, 1), 1, -grid.mean()[i]),
                 b = affine(slice(samples, 2, j, 1), 1, -grid.mean()[j]);
      CHECK_THAT(mean_value(a), WithinAbs(0, 4 * std::sqrt(covariance(i, i) / count)));
      CHECK_THAT(mean_value(a * b),
                 WithinAbs(covariance(i, j), 0.05 * std::sqrt(covariance(i, i) * covariance(j, j))));
    }
}

TEST_CASE("MCD learns a density with two modes") {
  const nn::Network<Single, MultilevelEnergy<Single>> head(
      HeadSize{.dims = 1, .features = 1, .width = 32, .depth = 2});
  head.parameters().initialize(Key());
  const auto draw = [](Index count, Key key) {
    const auto side =
        affine(slice(one_hot<Single>(random_indices<Single>(count, 2, key.fold(0)), 2), 1, 0, 1), 2, -1);
    return add_scaled(side, 0.4, normal<Single>({count, 1}, key.fold(1)));
  };
  train::Session session(0);
  train::fit<Single>(session, "toy", head.parameters(),
                     {.steps = 1200, .schedule = {.rate = 5e-3, .cool_down = 0.7}, .checks = 1},
                     {train::first_indices(128),
                      [&](Tape<Single>& tape, const auto&, Index, Key key) {
                        return head.loss(tape.constant(full<Single>({128, 1}, 1)), draw(128, key.fold(5)),
                                         key);
                      },
                      [] { return 0.; }});
  const Energy energy = energy_of<Single>(head, full<Single>({1, 1}, 1), 1);
  const Values logs = energy.log_density(to_array<Points>(draw(20'000, Key(9))));
  const double nll = energy.resolve().log_normalizer() - mean_value(as_tensor<Double>(logs));
  // The mixture's entropy, by quadrature; the best single Gaussian scores 1.49.
  CHECK_THAT(nll, WithinAbs(1.178, 0.05));
}

TEST_CASE("the NPPC loss stays finite for zero errors and repeated directions") {
  const auto one = normal<Single>({4, 1, 6}, Key());
  const auto error = GENERATE(zeros<Single>({4, 6}), normal<Single>({4, 6}, Key(1)));
  const auto result =
      value_and_gradient([&](const Var<Single>& w) { return nppc::loss(nppc::orthogonalize(w), error, 1); },
                         concat(1, one, one, zeros<Single>({4, 1, 6})));
  CHECK(std::isfinite(result.value.item()));
  CHECK(std::isfinite(sum(result.gradient).item()));
}

TEST_CASE("conformal calibration mends overconfident contours") {
  const auto scores = [](Index count, Key key) {
    std::vector<Score> result(static_cast<std::size_t>(count));
    for (Index i = 0; i < count; ++i) result[i].rank = std::sqrt(key.uniform(i));
    return result;
  };
  const Key key(GENERATE(1, 2, 3));
  const Evaluation figures(scores(20'000, key.fold(0)), Calibration::from(scores(8000, key.fold(1)), 2), 2);
  for (const double label : contour_labels) {
    CHECK_THAT(figures.uncalibrated_coverage(label).mean, WithinAbs(label * label, 0.015));
    CHECK_THAT(figures.coverage(label).mean, WithinAbs(label, 0.03));
  }
  CHECK(Calibration{.ranks = {0.1, 0.2, 0.3}}.mass_for(0.98) == 0.98);
}

TEST_CASE("every head can be trained on one stored subspace") {
  const Scratch scratch;
  const Images images = two_patterns(300, 1, 4, 5);
  const Fast first = Fast::train(images, Denoise{0.5}, brief(40));
  first.save(scratch / "first");
  const Evaluation before = first.evaluate(images);
  TrainOptions options{.subspace_from = scratch / "first"};
  for (const std::string head : {"mixture", "mcd", "gaussian", "nppc"}) {
    options.adjust = [&](Recipe& recipe) {
      recipe.density.plan.steps = 10, FastPreset::use_head(recipe, head);
    };
    Fast::train(images, Denoise{0.5}, options).save(scratch / head);
    const Evaluation after = Fast::load(scratch / head).evaluate(images);
    CHECK_THAT(after.residual().mean, WithinRel(before.residual().mean, 1e-9));
    CHECK(after.nll().mean != before.nll().mean);
    if (head == "nppc") CHECK_THAT(after.nll().mean, WithinAbs(before.gaussian_nll().mean, 0.01));
  }
  options.adjust = [](Recipe& recipe) { ++recipe.calibration_images; };
  CHECK_THROWS_WITH(Fast::train(images, Denoise{0.5}, options), mentions("comes with its split"));
  options.seed = 1;
  CHECK_THROWS_WITH(Fast::train(images, Denoise{0.5}, options), mentions("was not trained with this data"));
}

TEST_CASE("every row of Table S2 trains, narrowed, and is the default for its kind of task") {
  const Images images = two_patterns(12, 3, 36, 36), small = two_patterns(12, 1, 36, 36);
  TrainOptions options;
  options.adjust = [](Recipe& recipe) {
    for (StageRecipe* stage : {&recipe.restorer, &recipe.directions, &recipe.density})
      stage->size.width = 8, stage->plan.steps = 1, stage->plan.batch = 2;
  };
  const auto designs = [&](const Dataset<Single>& data) {
    const auto model = PaperModel<Single>::train(data, options);
    CHECK(std::isfinite(model.config().history.at("density").back().validation));
    const Recipe& recipe = model.config().recipe;
    return text(recipe.restorer.size.design, recipe.restorer.size.depth, ' ', recipe.directions.size.design,
                ' ', recipe.directions.plan.schedule.rate);
  };
  CHECK(designs({images, Inpaint::rectangle(images, 3, 3, 9, 9)}) == "large6 large 1e-05");
  CHECK(designs({images, Colorize{}}) == "large6 large 3e-05");
  CHECK(designs({images, Upscale{6}}) == "edsr1 edsr+large 1e-05");
  CHECK(designs({Corpus({.clean = images, .patch = 34}), Colorize{}}) == "large5 large 1e-05");
  CHECK(designs({images, small}) == "large5 large 0.0001");
  options.row = "celeba-upscaling";
  CHECK_THROWS_WITH(designs({images, Colorize{}}), mentions("smaller than its image"));
}
