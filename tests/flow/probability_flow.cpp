#include "ppde/flow.hpp"
#include "support/tensors.hpp"

using namespace ppde;
using flow::ExponentialSchedule;

namespace {

/// Unlike the paper's: the noise is polynomial, and each axis has its own scale.
struct Wobbly {
  double end = 2;
  flow::Inflation at(double t) const {
    return {t,
            {{0.1 + t * t, 2 * t, 2 + std::sin(t), std::cos(t)}, {0.3 + t, 1, std::exp(-t), -std::exp(-t)}}};
  }
};

/// Random components; a `tilt` of 0 makes them diagonal.
density::GaussianMixture random_mixture(Index count, Index d, double tilt, Key key) {
  auto covariances = make_array<density::Covariances>(count, d, d);
  std::vector<double> weights;
  for (Index m = 0; m < count; ++m) {
    const Key own = key.fold(m);
    weights.push_back(own.uniform(99));
    for (Index i = 0; i < d; ++i)
      for (Index j = 0; j < d; ++j)
        covariances(m, i, j) =
            tilt * own.normal(i) * own.normal(j) + (i == j ? 0.1 + own.uniform(50 + i) : 0);
  }
  return {weights, to_array<Points>(normal<Double>({count, d}, key)), covariances};
}

/// For Gaussian data each axis keeps its z-score: x = a (μ + z √(ξ + γ)).
void check_closed_form(const flow::Schedule auto& schedule, Key key) {
  const Index d = std::ssize(schedule.at(0).axes);
  const density::GaussianMixture gaussian = random_mixture(1, d, 0, key);
  const auto exact = [&](double t) {
    std::vector<double> x = normal<Double>({20, d}, key.fold("z")).to_vector();
    for (Index i = 0; i < std::ssize(x); ++i) {
      const flow::Inflation::Axis axis = schedule.at(t).axes[i % d];
      x[i] = axis.scale * (gaussian.means()(0, i % d) +
                           x[i] * std::sqrt(gaussian.covariances()(0, i % d, i % d) + axis.noise));
    }
    return Tensor<Double>({20, d}, x);
  };
  const flow::Flow<Double> ode(schedule, flow::MixtureScore<Double>(gaussian));
  const flow::Solver solver{flow::Method::adaptive, 10, 1e-11};
  CHECK(relative_error(ode.forward(exact(0), solver), exact(schedule.end)) < 1e-8);
  CHECK(relative_error(ode.backward(exact(schedule.end), solver), exact(0)) < 1e-8);
}

template <class Net>
std::shared_ptr<nn::Network<Double, Net>> random_network(Index dims, const nn::Size& size) {
  const auto network = std::make_shared<nn::Network<Double, Net>>(flow::Layout<Double>{{dims}}, size);
  network->parameters().initialize(Key(5));
  return network;
}

}  // namespace

TEST_CASE("with Gaussian data the flow matches its closed form") {
  const Key key(GENERATE(1, 2, 3));
  check_closed_form(ExponentialSchedule::preserving(3, 1.1), key);
  check_closed_form(ExponentialSchedule::reducing(5, 2, 1.1), key);
  check_closed_form(Wobbly{}, key);
}

TEST_CASE("batches, also on several threads, move each point as one call does") {
  const flow::MixtureScore<Double> score(random_mixture(2, 2, 1, Key()));
  const flow::Flow<Double> ode(Wobbly{}, score);
  const Tensor<Double> x = normal<Double>({score.batch() * GENERATE(2, 33) + 5, 2}, Key());
  Index done = 0;
  const Tensor<Double> moved = ode.carry(x, 0, 1, {.steps = 1}, [&](Index count) { done = count; });
  CHECK(relative_error(moved, ode.carry(Var<Double>(x), 0, 1, {.steps = 1}).value()) < 1e-12);
  CHECK(done == x.extent(0));
}

TEST_CASE("the schedules have the paper's noise and scale") {
  const auto preserved = ExponentialSchedule::preserving(2, 3).at(2).axes;
  CHECK_THAT(preserved[1].noise, WithinRel(5e-4 * std::exp(2), 1e-12));
  const auto reduced = ExponentialSchedule::reducing(5, 1, 3).at(2).axes;
  CHECK_THAT(reduced[0].noise, WithinRel(5e-4 * std::exp(4), 1e-12));
  CHECK_THAT(reduced[1].noise, WithinRel(5e-4 * std::exp(1.5), 1e-12));
  CHECK_THAT(reduced[4].scale, WithinRel(1 / std::sqrt(3 + 5e-4 * std::exp(4)), 1e-12));
  CHECK(ExponentialSchedule::reducing(5, 1, 3, {}, 1).at(2).axes[1].noise == 5e-4);
  CHECK_THROWS_WITH(ExponentialSchedule::reducing(2, 2, 1), mentions("fewer than all"));
  CHECK(ExponentialSchedule::reducing(100, 99, 1).rates.back() == -2);
  CHECK_THROWS_WITH(ExponentialSchedule::reducing(2, 1, 1, {}, 50), mentions("choose a gap"));
  CHECK_THROWS_WITH(ExponentialSchedule::preserving(2, 1, 1000), mentions("end time"));
}

TEST_CASE("the exact scores are those of the noisy mixtures") {
  const Key key(GENERATE(1, 2, 3, 4));
  const Index count = 1 + key.below(9, 0), d = 2 + key.below(4, 1);
  const flow::Inflation now = ExponentialSchedule::reducing(d, 1, 1).at(4 * key.uniform(2));
  const Tensor<Double> u = affine(normal<Double>({30, d}, key.fold(1)), 3);
  const auto expected = [&](const density::GaussianMixture& mixture, const std::vector<double>& weights,
                            double width) {
    density::Covariances noisy = mixture.covariances();
    for (double& entry : noisy.storage()) entry *= width;
    for (Index m = 0; m < count; ++m)
      for (Index i = 0; i < d; ++i) noisy(m, i, i) += now.axes[i].noise;
    return transpose(clone(as_tensor<Double>(
        density::GaussianMixture(weights, mixture.means(), noisy).score(to_array<Points>(u)))));
  };
  const density::GaussianMixture mixture = random_mixture(count, d, 1, key);
  CHECK(relative_error(flow::MixtureScore<Double>(mixture)(transpose(u), now).value(),
                       expected(mixture, mixture.weights(), 1)) < 1e-10);
  const flow::EmpiricalScore<Double> empirical(as_tensor<Double>(mixture.means()));
  CHECK(relative_error(empirical(transpose(u), now).value(),
                       expected(mixture, std::vector<double>(count, 1), 0)) < 1e-9);
}

TEST_CASE("the flow's gradient matches finite differences, with every score") {
  using Mlp = flow::TimeMlp<Double>;
  const density::GaussianMixture mixture = random_mixture(3, 2, 1, Key(1));
  const Tensor<Double> x = normal<Double>({5, 2}, Key(2)), nudge = normal<Double>({5, 2}, Key(3));
  const Var<Double> weights = normal<Double>({5, 2}, Key(4));
  const flow::Solver solver =
      GENERATE(flow::Solver{flow::Method::heun, 10}, flow::Solver{flow::Method::adaptive, 10, 1e-10});
  for (const flow::Flow<Double>& ode :
       {flow::Flow<Double>(Wobbly{}, flow::MixtureScore<Double>(mixture)),
        flow::Flow<Double>(Wobbly{}, flow::EmpiricalScore<Double>(as_tensor<Double>(mixture.means()))),
        flow::Flow<Double>(Wobbly{},
                           flow::LearnedScore<Double, Mlp>(random_network<Mlp>(2, {16, 2}), {1, 0.5}, 2))}) {
    const auto f = [&](const Var<Double>& points) { return ode.forward(points, solver) * weights; };
    const double difference =
        sum(f(add_scaled(x, 1e-5, nudge)).value() - f(add_scaled(x, -1e-5, nudge)).value()).item() / 2e-5;
    CHECK_THAT(sum(value_and_gradient(f, x).gradient * nudge).item(), WithinRel(difference, 1e-5));
  }
}

TEST_CASE("so does its gradient in the network's weights") {
  using Mlp = flow::TimeMlp<Double>;
  const auto network = random_network<Mlp>(2, {16, 2});
  const flow::Flow<Double> ode(Wobbly{}, flow::LearnedScore<Double, Mlp>(network, {1, 0.5}, 2));
  const Tensor<Double> x = normal<Double>({5, 2}, Key(2)), weights = network->parameters().values();
  const Tensor<Double> gradient = network->parameters().attach_gradients(),
                       nudge = normal<Double>(weights.shape(), Key(3));
  Tape<Double> tape;
  tape.backward(ode.backward(tape.constant(x), {.steps = 10}));
  const auto after_moving = [&](double distance) {
    map_into(weights, fn::AddScaled<double>{distance}, weights, nudge);
    return sum(ode.backward(x, {.steps = 10})).item();
  };
  const double above = after_moving(1e-6), below = after_moving(-2e-6);
  CHECK_THAT(sum(gradient * nudge).item(), WithinRel((above - below) / 2e-6, 1e-5));
}

TEMPLATE_TEST_CASE("the fused network equals the layers, for any number of points", "", Single, Double) {
  const Key key(GENERATE(range(0, 12)));
  const Index dims = 1 + key.below(5, 0), points = 1 + key.below(100, 1);
  const nn::Network<TestType, flow::TimeMlp<TestType>> network(
      flow::Layout<TestType>{{dims}}, nn::Size{8 + 8 * key.below(6, 2), 1 + key.below(4, 3)});
  network.parameters().initialize(key);
  // Wide enough for both tails of the activation.
  const Var<TestType> x = affine(normal<TestType>({points, dims}, key), 6),
                      time = uniform<TestType>({1, 8}, key);
  CHECK(relative_error(network.at_one_time(transpose(x), time).value(), transpose(network(x, time)).value()) <
        (std::is_same_v<TestType, Single> ? 2e-5 : 1e-12));
}

TEST_CASE("HMC's posterior over the weights matches quadrature") {
  const Key key(GENERATE(1, 2));
  constexpr Index sets = 2, size = 43, cells = 300;
  const density::GaussianMixture mixture = random_mixture(3, 2, 0.2, key);
  const Points latents = mixture.sample(sets * size, key);
  const mcmc::HmcRun run =
      flow::MixtureWeights<Double>(mixture, latents, sets).sample(4, key, {.draws = 2500, .warm_up = 500});
  std::array<Values, 3> densities;
  for (Index k = 0; k < 3; ++k) {
    std::vector<double> only(3);
    only[k] = 1;
    densities[k] =
        density::GaussianMixture(only, mixture.means(), mixture.covariances()).log_density(latents);
    for (double& value : densities[k].storage()) value = std::exp(value);
  }
  for (Index set = 0; set < sets; ++set) {
    // Each weight's marginal, by the centroid rule on the simplex's small triangles.
    std::array<std::array<double, cells>, 3> marginals{};
    double total = 0;
    for (Index a = 0; a < cells; ++a)
      for (Index b = 0; a + b < cells; ++b)
        for (const double inset : {1. / 3, 2. / 3}) {
          std::array<double, 3> w{(static_cast<double>(a) + inset) / cells,
                                  (static_cast<double>(b) + inset) / cells};
          w[2] = 1 - w[0] - w[1];
          if (w[2] < 0) continue;
          double likelihood = 1;
          for (Index i = set * size; i < (set + 1) * size; ++i)
            likelihood *= w[0] * densities[0](i) + w[1] * densities[1](i) + w[2] * densities[2](i);
          for (Index k = 0; k < 3; ++k) marginals[k][static_cast<Index>(w[k] * cells)] += likelihood;
          total += likelihood;
        }
    for (Index k = 0; k < 3; ++k) {
      const mcmc::Trace draws = mcmc::trace(run.draws, k, 4 * set, 4);
      double below = 0, gap = 0;
      for (Index cell = 0; cell < cells; ++cell) {
        below += marginals[k][cell] / total;
        const auto count = std::ranges::count_if(
            draws.storage(), [&](double w) { return w * cells < static_cast<double>(cell + 1); });
        gap = std::max(gap, std::abs(static_cast<double>(count) / 10'000 - below));
      }
      CHECK(gap < 0.03);  // Kolmogorov's distance.
      CHECK(mcmc::rhat(draws) < 1.01);
    }
  }
}

TEST_CASE("a Gaussian ball's latents have the closed form's intervals and regions") {
  const auto schedule = ExponentialSchedule::preserving(2, 1);
  const density::GaussianMixture gaussian({1}, {{0, 0}}, {{{1, 0}, {0, 0.25}}});
  const flow::Flow<Double> ode(schedule, flow::MixtureScore<Double>(gaussian));
  const Points ball = flow::gaussian_ball(std::array{1., -0.5}, 0.1, 4000, Key(GENERATE(1, 2)));
  const flow::Cloud cloud(to_array<Points>(ode.forward(as_tensor<Double>(ball), {.steps = 50})), {0, 1});
  const flow::Inflation::Axis first = schedule.at(0).axes[0], last = schedule.at(schedule.end).axes[0];
  const auto gain = [&](double variance) {
    return last.scale / first.scale * std::sqrt((variance + last.noise) / (variance + first.noise));
  };
  CHECK_THAT(cloud.interval(1, 0.9).low, WithinAbs(gain(0.25) * (-0.5 - 0.1645), 0.025));
  CHECK_THAT(cloud.interval(1, 0.9).high, WithinAbs(gain(0.25) * (-0.5 + 0.1645), 0.025));
  // 90 % of a Gaussian in the plane lies within 2.146 standard deviations.
  CHECK(cloud.contains({gain(1) * 1.19, gain(0.25) * -0.5}, 0.9));
  CHECK(!cloud.contains({gain(1) * 1.24, gain(0.25) * -0.5}, 0.9));
  CHECK(cloud.region(0.5).size() == 1);
}
