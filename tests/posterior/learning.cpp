// Whole trainings, on problems whose posterior is known.
#include <thread>

#include "problems.hpp"

using namespace ppde;

TEST_CASE("a hole with two answers gets two modes, the exact likelihood and honest contours") {
  const Images images = two_patterns(5000, 1, 4, 5), test = two_patterns(1500, 1, 4, 5, 1);
  const Fast model = Fast::train(images, all_but_the_top_row(images), brief(4000, 1));
  const Evaluation figures = model.evaluate(test);
  // Along the pattern: two equal Gaussians of the noise's deviation. Across it: the noise in 14 dimensions.
  const double exact_nll = std::log(2 * 0.03) + half_log_two_pi + 0.5;
  CHECK_THAT(figures.nll().mean, WithinAbs(exact_nll, 0.15));
  CHECK_THAT(figures.residual().mean, WithinRel(14 * 0.03 * 0.03, 0.1));
  CHECK(figures.rescaled_gaussian_nll().mean > exact_nll + 1.5);
  for (const double label : contour_labels) {
    const double error =
        std::sqrt(label * (1 - label) *
                  (1. / 1500 + 1. / static_cast<double>(model.config().calibration.ranks.size())));
    CHECK_THAT(figures.coverage(label).mean, WithinAbs(label, 4 * error));
  }

  const Image truth = image_at(test, 0);
  const Posterior posterior = model.posterior(truth);
  const auto modes = posterior.modes();
  REQUIRE(modes.size() == 2);
  CHECK_THAT(modes[0].probability, WithinAbs(0.5, 0.1));
  CHECK(posterior.intervals(0, 0.9).size() == 2);
  const density::Point v = posterior.project(truth);
  CHECK(std::min(std::abs(modes[0].location[0] - v[0]), std::abs(modes[1].location[0] - v[0])) < 0.15);
  CHECK_THAT(posterior.project(posterior.restore(v))[0], WithinAbs(v[0], 1e-5));
  CHECK_THAT(posterior.density(modes[0].location),
             WithinRel(posterior.grid().density(modes[0].location), 0.05));
}

TEST_CASE("what a measurement holds in the hole is never read, and what it holds outside is kept") {
  const Images images = two_patterns(60, 3, 4, 5);
  const Fast model = Fast::train(images, all_but_the_top_row(images), brief(20));
  Image scribbled = image_at(images, 0);
  scribbled(1, 2, 3) = 1e6;
  const Posterior clean = model.posterior(image_at(images, 0)), other = model.posterior(scribbled);
  CHECK(clean.grid().values() == other.grid().values());
  CHECK(std::ranges::equal(clean.measurement().storage(), other.measurement().storage()));
  CHECK_THAT(clean.restore({3, -2})(2, 0, 4), WithinAbs(images(0, 2, 0, 4), 1e-6));
}

TEST_CASE("contours hold on a data set small enough to memorise") {
  // Smooth random fields: a few waves each, and a little noise.
  const auto fields = [](Index count, Key key) {
    auto images = make_array<Images>(count, 1, 8, 8);
    for (Index i = 0; i < count * 64; ++i) {
      double value = 0.2 * key.normal(i);
      for (Index wave = 0; wave < 24; ++wave)
        value += 0.3 * key.fold(wave).normal(i / 64) *
                 std::sin(Key(1).normal(wave) * static_cast<double>(i % 8) +
                          Key(2).normal(wave) * static_cast<double>(i / 8 % 8) + static_cast<double>(wave));
      images.data()[i] = static_cast<float>(value);
    }
    return images;
  };
  const Images images = fields(700, Key(3));
  const Fast model = Fast::train(images, Inpaint::rectangle(images, 0, 0, 5, 8));
  const Evaluation figures = model.evaluate(fields(600, Key(4)));
  CHECK(model.config().calibration.guarantees(0.9));
  CHECK(figures.coverage(0.9).mean > 0.78);
  CHECK(figures.nll().mean < figures.rescaled_gaussian_nll().mean + 0.3);
}

TEST_CASE("lightly noisy images too large for a dense network get a convolutional one") {
  const Images images = two_patterns(30, 1, 20, 20);
  CHECK(Fast::train(images, Denoise{0.02}, brief(1)).config().recipe.restorer.size.design == "lean");
  CHECK(Fast::train(images, Upscale{2}, brief(1)).config().recipe.restorer.size.design == "dense");
}

TEST_CASE("colourisation keeps the grey that it was given") {
  const Images images = two_patterns(60, 3, 4, 5);
  const Fast model = Fast::train(images, Colorize{}, brief(20, 3));
  const Image grey = model.measure(image_at(images, 0));
  const Posterior posterior = model.posterior(grey);
  check_orthonormal(posterior.directions());
  const Image colour = posterior.restore({1, -2, 0.5});
  CHECK_THAT((colour(0, 2, 1) + colour(1, 2, 1) + colour(2, 2, 1)) / 3, WithinAbs(grey(0, 2, 1), 1e-5));
  CHECK(posterior.sample(7).size() == 21);
}

TEST_CASE("odd sizes are padded inside, and the directions are orthonormal after cropping") {
  const Images images = two_patterns(24, 2, 33, 47);
  const Fast model = Fast::train(images, Denoise{0.2}, brief(4));
  REQUIRE(model.config().recipe.restorer.size.design == "lean");
  const Posterior posterior = model.posterior(model.measure(image_at(images, 0)));
  CHECK(shape_of(posterior.directions()) == Shape{2, 2, 33, 47});
  check_orthonormal(posterior.directions());
}

TEST_CASE("images of one pixel train in one dimension, and are refused in two") {
  const Images images = two_patterns(200, 1, 1, 1);
  CHECK(std::isfinite(Fast::train(images, Denoise{0.03}, brief(20, 1)).evaluate(images).nll().mean));
  CHECK_THROWS_WITH(Fast::train(images, Denoise{0.03}, brief(20)), mentions("rank 1"));
}

TEST_CASE("smaller measurements, simulated or paired, give images of full size") {
  const Images images = two_patterns(40, 1, 8, 12), small = two_patterns(40, 2, 2, 3);
  const Fast simulated = Fast::train(images, Upscale{4}, brief(5)),
             paired = Fast::train(images, small, brief(5));
  CHECK(shape_of(simulated.posterior(simulated.measure(image_at(images, 0))).x0()) == Shape{1, 8, 12});
  CHECK(shape_of(paired.posterior(image_at(small, 0)).x0()) == Shape{1, 8, 12});
  CHECK_THROWS_WITH(paired.evaluate(images), mentions("give it the inputs"));
  CHECK_THROWS_WITH(Fast::train(images, two_patterns(39, 1, 8, 12)), mentions("do not pair"));
}

TEST_CASE("the paper's model trains on a two-pixel hole, with as many directions as there is room for") {
  const Images images = two_patterns(40, 1, 6, 6);
  const auto model = PaperModel<Single>::train(images, Inpaint::rectangle(images, 2, 2, 1, 2), brief(3));
  CHECK(model.config().recipe.direction_count == 2);
  const Posterior posterior = model.posterior(image_at(images, 0));
  check_orthonormal(posterior.directions());
  CHECK(std::isfinite(posterior.density({0, 0})));
}

TEST_CASE("a constant channel and blank images train to finite figures") {
  Images images = two_patterns(120, 2, 4, 5);
  const bool all_blank = GENERATE(false, true);
  for (std::size_t i = 0; i < images.size(); ++i)
    if (all_blank || i % 40 < 20 || i / 40 % 2 == 0) images.data()[i] = 0.25;
  const Fast model = Fast::train(images, all_but_the_top_row(images), brief(60));
  CHECK(std::isfinite(model.evaluate(images).nll().mean));
  check_orthonormal(model.posterior(image_at(images, 0)).directions());
}

TEST_CASE("a model is the same up to the images' units") {
  const auto [scale, offset] = GENERATE(std::pair(1e-6, 0.), std::pair(3000., 60'000.));
  const Images images = two_patterns(200, 1, 4, 5);
  Images rescaled = images;
  for (float& value : rescaled.storage()) value = static_cast<float>(value * scale + offset);
  const Evaluation plain = Fast::train(images, all_but_the_top_row(images), brief(30)).evaluate(images);
  const Evaluation other = Fast::train(rescaled, all_but_the_top_row(images), brief(30)).evaluate(rescaled);
  CHECK_THAT(other.residual().mean, WithinRel(plain.residual().mean * scale * scale, 0.01));
  CHECK_THAT(other.nll().mean, WithinAbs(plain.nll().mean + 2 * std::log(scale), 0.02));
}

TEST_CASE("a posterior outlives its model, and threads may share a model") {
  const Images images = two_patterns(60, 1, 4, 5);
  std::optional<Fast> model = Fast::train(images, all_but_the_top_row(images), brief(10));
  double elsewhere = 0;
  std::thread other([&] { elsewhere = model->posterior(image_at(images, 0)).density({0.1, 0}); });
  const Posterior posterior = model->posterior(image_at(images, 0));
  other.join();
  model.reset();
  CHECK_THAT(posterior.density({0.1, 0}), WithinRel(elsewhere, 1e-4));
}

TEST_CASE("wrong shapes and values get one clear message") {
  Images images = two_patterns(60, 1, 4, 5);
  const Fast model = Fast::train(images, all_but_the_top_row(images), brief(2));
  const Images wrong = two_patterns(3, 1, 5, 4);
  CHECK_THROWS_WITH(model.posterior(image_at(wrong, 0)),
                    mentions("has shape (1, 5, 4) but the model takes (1, 4, 5)"));
  CHECK_THROWS_WITH(model.evaluate(wrong), mentions("has shape (1, 5, 4) but the model takes (1, 4, 5)"));
  CHECK_THROWS_WITH(model.posterior(image_at(images, 0)).restore({1}), mentions("2 dimensions"));
  CHECK_THROWS_WITH(Inpaint::rectangle(images, 2, 0, 3, 5), mentions("does not fit"));
  CHECK_THROWS_WITH(Fast::train(two_patterns(2, 1, 4, 5), Denoise{}), mentions("only 2"));
  Image in_other_units = image_at(images, 0);
  for (float& value : in_other_units.storage()) value *= 255;
  CHECK_THROWS_WITH(model.posterior(in_other_units), mentions("units"));
  images(17, 0, 1, 1) = NAN;
  CHECK_THROWS_WITH(Fast::train(images, Denoise{}), mentions("image 17"));
}

TEST_CASE("remembering restorations changes nothing, also where an image's noise vanishes") {
  Images images = two_patterns(40, 1, 18, 18);
  std::fill_n(images.data(), 18 * 18, 0.F);
  const Task task = GENERATE(Task{Denoise{.sigma = 0, .gain = 0.1}}, Task{Upscale{2}});
  const auto last_loss = [&](bool remembers) {
    TrainOptions options = brief(4);
    options.adjust = [&, small = options.adjust](Recipe& recipe) {
      small(recipe), recipe.remembers_restorations = remembers;
    };
    return Fast::train(images, task, options).config().history.at("density").back().loss;
  };
  CHECK_THAT(last_loss(true), WithinRel(last_loss(false), 1e-3));
}
