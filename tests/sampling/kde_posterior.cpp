#include "world.hpp"

namespace world {

TEST_CASE("the principal plane is that of a full eigendecomposition, in any units", "[sampling]") {
  const Key key(GENERATE(range(0, 8)));
  const Index count = 5 + key.below(60, 0), width = 2 + key.below(20, 1), dims = 1 + key.below(3, 2);
  const double unit = std::pow(10, 12 * key.uniform(3) - 7);
  const Tensor<Single> rows =
      matmul(normal<Single>({count, 30}, key.fold(0)), normal<Single>({30, 4 * width}, key.fold(1)));
  const auto samples = to_array<Images>(affine(rows, unit, 100 * unit).reshaped({count, 2, 2, width}));
  const sampling::Plane plane = sampling::principal_plane<Single>(samples, dims);
  const auto axes = flow::Axes<Single>::of(samples);
  CHECK_THAT(plane.x0(1, 1, 1), WithinRel(axes.mean[3 * width + 1], 1e-6));
  CHECK(relative_error(as_tensor<Single>(plane.directions).flattened(), axes.basis.rows(0, dims)) < 0.01);
}

TEST_CASE("a KDE of exact samples approaches the exact projection, on a given plane or their own",
          "[sampling]") {
  const Images samples = images_of(mixture().sample(4000, Key(1)));
  sampling::Plane plane = sampling::principal_plane<Single>(samples);
  if (GENERATE(false, true)) {
    plane.x0.fill(4), plane.directions.fill(0);
    plane.directions(0, 0, 0, 0) = plane.directions(1, 1, 1, 0) = 1;
  }
  const Posterior estimate = sampling::kde_posterior(plane.x0, samples, plane);
  const GaussianMixture exact =
      mixture().project({plane.x0.data(), plane.x0.data() + values},
                        to_array<Points>(as_tensor<Single>(plane.directions).flattened()));
  const Points fresh = exact.sample(2000, Key(2));
  const Values truth = exact.log_density(fresh), ours = estimate.log_density(fresh);
  double divergence = 0, inside = 0;
  for (Index i = 0; i < 2000; ++i) divergence += (truth(i) - ours(i)) / 2000;
  const double level = std::log(estimate.level(0.9));
  for (const double log_density : ours.storage()) inside += log_density >= level ? 1. / 2000 : 0;
  CHECK_THAT(divergence, WithinAbs(0.05, 0.06));
  CHECK_THAT(inside, WithinAbs(0.91, 0.03));
  CHECK(estimate.modes().size() == 3);
  CHECK_FALSE(estimate.calibration().guarantees(0.5));
  CHECK_THAT(estimate.sigma()[1],
             WithinRel(std::sqrt(exact.covariance()(1, 1) + std::pow(exact.mean()[1], 2)), 0.05));
}

TEST_CASE("samples that cannot give a density are refused", "[sampling]") {
  const auto plane_of = [](const Images& samples) { return sampling::principal_plane<Single>(samples); };
  Images samples = images_of(mixture().sample(20, Key()));
  sampling::Plane plane = plane_of(samples);
  CHECK_THROWS_WITH(plane_of(images_of(mixture().sample(2, Key()))), mentions("more than 2 samples"));
  CHECK_THROWS_WITH(sampling::coordinates(to_array<Images>(zeros<Single>({9, 1, 2, 4})), plane),
                    mentions("one shape"));
  plane.directions(1, 0, 0, 0) += 1;
  CHECK_THROWS_WITH(sampling::coordinates(samples, plane), mentions("orthonormal"));
  samples(13, 1, 0, 1) = INFINITY;
  CHECK_THROWS_WITH(plane_of(samples), mentions("sample 13"));
  samples.fill(3);
  CHECK_THROWS_WITH(plane_of(samples), mentions("all the same"));
  samples(0, 0, 0, 0) = samples(0, 0, 0, 1) = 4;
  CHECK_THROWS_WITH(plane_of(samples), mentions("only 1 direction"));
}

}  // namespace world
