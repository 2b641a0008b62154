#include "world.hpp"

namespace world {
namespace {

using Energy = sampling::ImageEnergy<Single>;

sampling::EnergyOptions small_energy(Index steps) {
  return {.axes = 4,
          .width = 32,
          .energy_width = 32,
          .restorer_steps = steps / 3,
          .decoder_steps = steps / 2,
          .energy_steps = steps,
          .rate = 6e-3};
}

template <class Array>
Array scaled(Array array, float factor) {
  for (float& value : array.storage()) value *= factor;
  return array;
}

}  // namespace

TEST_CASE("a dense denoiser comes close to the exact one, in any units, and survives a file", "[sampling]") {
  const float unit = GENERATE(1e-6F, 1e4F);
  const Scratch folder;
  flow::DenseDenoiser<Single>::train(scaled(images_of(mixture().sample(4000, Key(1))), unit),
                                     {.width = 32, .steps = 500, .rate = 6e-3})
      .save(folder / "denoiser");
  const auto learned = sampling::prior_of(flow::DenseDenoiser<Single>::load(folder / "denoiser"));
  const Tensor<Single> clean = as_tensor<Single>(mixture().sample(2000, Key(2)));
  for (const double sigma : {0.4, 1., 3.}) {
    const Tensor<Single> noisy = add_scaled(clean, sigma, normal<Single>(clean.shape(), Key(3)));
    const Tensor<Single> best = prior().denoise(noisy, sigma).value() - clean;
    const Tensor<Single> ours =
        affine(learned.denoise(affine(noisy, unit), sigma * unit).value(), 1 / unit) - clean;
    CHECK_THAT(mean_value(ours * ours) / mean_value(best * best), WithinAbs(1.1, 0.12));
  }
  CHECK_THROWS_WITH(Energy::load(folder / "denoiser"), mentions("not an energy model"));
}

TEST_CASE("an image energy learns a posterior with three modes, and survives a file", "[sampling]") {
  const Task& task = tasks()[0].second;
  const Scratch folder;
  Energy::train(images_of(mixture().sample(8000, Key(1))), task, small_energy(900)).save(folder / "energy");
  const Energy energy = Energy::load(folder / "energy");
  const Bias bias(sampling::AnnealedLangevin<Single, Energy>(energy, {2}), task, 4, 256);
  CAPTURE(bias.weights, bias.width, bias.shift);
  CHECK(bias.weights < 0.15);
  CHECK_THAT(bias.width, WithinAbs(1, 0.3));

  // The slice through the two outer modes dips between them and the middle one.
  const Image y = measurement(task, Key(0));
  const Points means = posterior(task, y).means();
  auto line = make_array<Points>(3, values);
  for (Index j = 0; j < values; ++j)
    line(0, j) = means(0, j), line(1, j) = (means(0, j) + means(1, j)) / 2, line(2, j) = means(1, j);
  const Values slice = energy.log_density(y, images_of(line));
  CHECK(slice(1) < std::min(slice(0), slice(2)) - 1);
}

TEST_CASE("an image energy takes every task in any units, and keeps what is measured exactly", "[sampling]") {
  const Index which = GENERATE(0, 1, 2, 3);
  const auto draw = [&](float unit) {
    const Task task = which == 3 ? Task{Denoise{.sigma = 2 * unit}} : tasks()[which].second;
    sampling::EnergyOptions options = small_energy(6);
    options.batch = 4;
    const Energy energy = Energy::train(scaled(images_of(mixture().sample(40, Key(1))), unit), task, options);
    const Image y = scaled(measurement(tasks()[which].second, Key(2)), unit);
    return scaled(sampling::AnnealedLangevin<Single, Energy>(energy, {1}).sample(y, 3), 1 / unit);
  };
  // A power of two changes no rounding.
  const Images plain = draw(1), tiny = draw(0x1p-20F);
  CHECK(relative_error(as_tensor<Single>(tiny), as_tensor<Single>(plain)) < 1e-3);
  const Image y = measurement(tasks()[which].second, Key(2));
  if (which == 0) CHECK_THAT(plain(2, 1, 1, 0), WithinAbs(y(1, 1, 0), 1e-5));
  if (which == 1) CHECK_THAT((plain(2, 0, 0, 1) + plain(2, 1, 0, 1)) / 2, WithinAbs(y(0, 0, 1), 1e-5));
}

TEST_CASE("an image energy refuses data that it cannot learn from", "[sampling]") {
  Images images = images_of(mixture().sample(20, Key()));
  CHECK_THROWS_WITH(Energy::train(make_array<Images>(10, 1, 65, 64), Task{Denoise{}}), mentions("4096"));
  CHECK_THROWS_WITH(Energy::train(scaled(images, 0), Task{Denoise{}}), mentions("all the same"));
  images(7, 0, 0, 0) = NAN;
  CHECK_THROWS_WITH(Energy::train(images, Task{Denoise{}}), mentions("image 7"));
}

}  // namespace world
