#include <numbers>

#include "ppde/optim/adam.hpp"
#include "ppde/optim/schedule.hpp"
#include "support/tensors.hpp"

using namespace ppde;

TEST_CASE("Adam follows its published update") {
  constexpr Index size = 21, decayed = 9;
  optim::Adam<Double> adam{
      normal<Double>({size}, Key()), zeros<Double>({size}), {.weight_decay = 0.3, .decayed = decayed}};
  std::vector<double> x = adam.values.to_vector(), m(size), v(size);
  for (Index t = 1; t <= 5; ++t) {
    const auto g = normal<Double>({size}, Key(t)).to_vector();
    adam.gradients.upload(g);
    adam.step(0.1);
    for (Index i = 0; i < size; ++i) {
      m[i] = 0.9 * m[i] + 0.1 * g[i], v[i] = 0.999 * v[i] + 0.001 * g[i] * g[i];
      x[i] -= 0.1 * ((i < decayed ? 0.3 * x[i] : 0) +
                     m[i] / (1 - std::pow(0.9, t)) / (std::sqrt(v[i] / (1 - std::pow(0.999, t))) + 1e-8));
    }
  }
  CHECK(relative_error(adam.values, Tensor<Double>({size}, x)) < 1e-12);
  CHECK(adam.gradients.to_vector() == std::vector<double>(size));
}

TEST_CASE("a schedule warms up, cools down and halves") {
  const optim::Schedule shaped{.rate = 2, .warm_up = 0.1, .cool_down = 0.5};
  CHECK_THAT(shaped(0, 0.05), WithinRel(1., 1e-12));
  CHECK(shaped(0, 0.3) == 2);
  CHECK_THAT(shaped(0, 0.75), WithinRel(1., 1e-12));
  CHECK(shaped(0, 1.2) == 0);
  CHECK(optim::Schedule{.rate = 8, .halve_every = 5000}(10'000, 0.5) == 2);
}

TEST_CASE("orthogonalising keeps a matrix's singular vectors, and brings its singular values near 1") {
  const Key key(GENERATE(1, 2, 3));
  const Index cols = 16 + key.below(20, 0), rows = cols + key.below(200, 1);
  const double size = std::pow(10., 12 * key.uniform(2) - 8);
  // Column j is a sine of j + 1 half waves, so the columns are orthogonal. Their lengths span a factor of 30.
  std::vector<float> values;
  for (Index i = 0; i < rows * cols; ++i) {
    const Index line = i / cols + 1;
    const auto row = static_cast<double>(line), col = static_cast<double>(i % cols + 1);
    values.push_back(static_cast<float>(
        size / col * std::sin(std::numbers::pi * row * col / static_cast<double>(rows + 1))));
  }
  const Tensor<Single> result = optim::orthogonalized(Tensor<Single>({rows, cols}, values));
  const auto gram = matmul(transpose(result), result).to_vector();
  for (Index i = 0; i < cols * cols; ++i)
    CHECK_THAT(gram[i], i % (cols + 1) == 0 ? WithinAbs(0.95, 0.52) : WithinAbs(0, 2e-3));
  CHECK(sum(map(fn::Square{}, optim::orthogonalized(zeros<Single>({rows, cols})))).item() == 0);
}
