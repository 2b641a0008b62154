#include <iomanip>
#include <iostream>

#include "world.hpp"

namespace world {
namespace {

using Langevin = sampling::AnnealedLangevin<Single, ExactEnergy>;
using Dps = sampling::Dps<Single>;
using Ddnm = sampling::Ddnm<Single>;

/// Shows the error that chance alone leaves.
struct ExactDraws {
  Task task;
  Images sample(const Image& y, Index count, Key key) const {
    return images_of(posterior(task, y).sample(count, key));
  }
};

double inner(const Tensor<Single>& a, const Tensor<Single>& b) { return sum(a * b).item(); }

}  // namespace

TEST_CASE("annealed Langevin on the exact energy gives the exact posterior", "[sampling]") {
  const auto& [name, task] = tasks()[GENERATE(0, 1, 2, 3)];
  const Bias bias(Langevin({task}), task, 3, 512);
  CAPTURE(name, bias.weights, bias.width, bias.shift);
  CHECK(bias.weights < 0.06);
  CHECK_THAT(bias.width, WithinAbs(1, 0.1));
  CHECK(bias.shift < 0.12);
}

TEST_CASE("DPS and DDNM on the exact score come closer to the posterior than the prior is", "[sampling]") {
  const Index which = GENERATE(0, 1, 2, 3);
  const auto& [name, task] = tasks()[which];
  const Bias ignorant(Dps(prior(), task, {.steps = 50, .guidance = 0}), task, 6, 256);
  const Bias dps(Dps(prior(), task, {.steps = 50, .guidance = which == 3 ? 2. : 8.}), task, 6, 256);
  const Bias ddnm(Ddnm(prior(), task, {.steps = 50, .eta = 0.5}), task, 6, 256);
  for (const Bias& bias : {dps, ddnm}) {
    CAPTURE(name, bias.weights, bias.width, bias.shift, ignorant.weights, ignorant.shift);
    CHECK(bias.weights < 0.9 * ignorant.weights);
    CHECK(bias.shift < 0.9 * ignorant.shift);
    CHECK_THAT(bias.width, WithinAbs(1, 0.4));
  }
}

TEST_CASE("without guidance, DPS draws from the prior", "[sampling]") {
  const Task drowned{Denoise{.sigma = 1e4}};
  const Bias bias(Dps(prior(), drowned, {.steps = 400, .guidance = 0}), drowned, 1, 2000);
  CHECK(bias.weights < 0.05);
  CHECK_THAT(bias.width, WithinAbs(1, 0.06));
}

TEST_CASE("DDNM meets an exact measurement, and a key repeats its samples", "[sampling]") {
  const Task& task = tasks()[GENERATE(0, 1, 2)].second;
  const Image y = measurement(task, Key(3));
  const Ddnm sampler(prior(), task, {.steps = 10, .repeats = 2});
  const Images samples = sampler.sample(y, 5, Key(1));
  const auto observation = sampling::Observation<Single>::of(task, image);
  const Tensor<Single> residual = observation.residual(as_tensor<Single>(samples), as_tensor<Single>(y));
  CHECK(inner(residual, residual) < 1e-9);
  CHECK(std::ranges::equal(samples.storage(), sampler.sample(y, 5, Key(1)).storage()));
  CHECK_FALSE(std::ranges::equal(samples.storage(), sampler.sample(y, 5, Key(2)).storage()));
}

TEST_CASE("an observation is its task's operator, with that operator's adjoint and pseudo-inverse",
          "[sampling]") {
  const Key key(GENERATE(range(0, 9)));
  const Index factor = 2 + key.below(3, 0), channels = 2 + key.below(2, 1);
  const Index height = factor * (1 + key.below(6, 2)), width = factor * (1 + key.below(6, 3));
  const Tensor<Single> x = normal<Single>({3, channels, height, width}, key);
  for (const Task& task : {Task{Inpaint::rectangle(to_array<Images>(x), 1, 0, height - 1, 1)},
                           Task{Colorize{}}, Task{Upscale{factor}}}) {
    const auto observation = sampling::Observation<Single>::of(task, {channels, height, width});
    const Tensor<Single> y = measured(task, x, key), nothing = zeros<Single>(y.shape());
    const auto apply = [&](const Tensor<Single>& images) {
      return affine(observation.residual(images, nothing), -1);
    };
    const Tensor<Single> r = normal<Single>(y.shape(), key.fold(1)), miss = observation.residual(x, y);
    CHECK(inner(miss, miss) < 1e-9);
    CHECK_THAT(inner(apply(x), r), WithinAbs(inner(x, observation.adjoint(r)), 1e-3));
    // The pseudo-inverse restores the measurement, and its change is at right angles to what that leaves
    // free.
    const Tensor<Single> shortest = observation.inverse(apply(x));
    CHECK(relative_error(apply(shortest), apply(x)) < 1e-4);
    CHECK_THAT(inner(shortest, x - shortest), WithinAbs(0, 1e-2));
  }
}

TEST_CASE("the residual of a clipped measurement averages zero at the truth", "[sampling]") {
  const Task task{Denoise{.sigma = 0.7, .gain = GENERATE(0., 0.5), .clip = {{0.1, 0.9}}}};
  const Tensor<Single> x = full<Single>({1, 1, 200, 200}, GENERATE(0., 0.3, 1.4)),
                       y = measured(task, x, Key(1));
  CHECK(std::abs(mean_value(y - x)) > 0.1);
  CHECK_THAT(mean_value(sampling::Observation<Single>::of(task, {1, 200, 200}).residual(x, y)),
             WithinAbs(0, 0.015));
}

TEST_CASE("samplers refuse what they cannot do", "[sampling]") {
  const Task& task = tasks()[0].second;
  Image y = measurement(task, Key());
  CHECK_THROWS_WITH(Ddnm(prior(), Task{Denoise{.clip = {{0, 1}}}}), mentions("use DPS"));
  CHECK_THROWS_WITH(Ddnm(prior(), Task{Denoise{.gain = 1}}), mentions("use DPS"));
  CHECK_THROWS_WITH(Ddnm(prior(), task, {.eta = 2}), mentions("eta"));
  CHECK_THROWS_WITH(Dps(prior(), task, {.steps = 1}), mentions("steps"));
  CHECK_THROWS_WITH(Dps(prior(), Task{Upscale{3}}), mentions("divide"));
  CHECK_THROWS_WITH(Dps(prior(), tasks()[1].second).sample(y, 1), mentions("takes (1, 2, 2)"));
  CHECK_THROWS_WITH(Dps(prior(), task).sample(y, Index{1} << 40), mentions("at once"));
  y(0, 1, 1) = NAN;
  CHECK_THROWS_WITH(Dps(prior(), task).sample(y, 1), mentions("NaN"));
  CHECK_THROWS_WITH(sampling::prior_of(flow::MixtureScore<Single>(mixture()), flow::Axes<Single>{},
                                       flow::ExponentialSchedule::reducing(values, 2, 1), image),
                    mentions("preserves"));
}

TEST_CASE("the samplers' bias, as docs/baselines.md lists it", "[.bias]") {
  const auto row = [](const std::string& label, const auto& sampler_for) {
    std::cout << "| " << label << std::fixed << std::setprecision(2);
    for (const auto& [name, task] : tasks()) {
      const Bias bias(sampler_for(task), task, 12, 1024);
      std::cout << " | " << bias.weights << ", " << bias.shift << ", " << bias.width;
    }
    std::cout << " |\n";
  };
  row("Exact draws", [](const Task& task) { return ExactDraws{task}; });
  for (const Index steps : {1, 4})
    row(text("Langevin, `steps` ", steps), [&](const Task& task) { return Langevin({task}, {steps}); });
  for (const double guidance : {0., 2., 8., 32., 128.})
    row(text("DPS, `guidance` ", guidance),
        [&](const Task& task) { return Dps(prior(), task, {100, guidance}); });
  for (const sampling::DdnmOptions options :
       {sampling::DdnmOptions{}, {.eta = 0.3}, {.eta = 0.3, .repeats = 4}})
    row(text("DDNM, `eta` ", options.eta, ", `repeats` ", options.repeats),
        [&](const Task& task) { return Ddnm(prior(), task, options); });
}

}  // namespace world
