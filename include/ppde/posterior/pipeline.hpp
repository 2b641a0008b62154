#pragma once

#include <cmath>
#include <vector>

#include "ppde/posterior/conditional_density.hpp"
#include "ppde/posterior/subspace.hpp"

namespace ppde {

/// A model's networks, from measurement to subspace to density.
template <Backend B, SubspaceProvider<B> Subspace, nn::FeatureExtractor<B> Extractor, DensityHead<B> Head>
class Pipeline {
 public:
  ModelConfig config;
  Frame<B> frame;
  Subspace subspace;

  explicit Pipeline(ModelConfig settings)
      : config(validated(std::move(settings))),
        frame(config.problem),
        subspace(config.problem, config.recipe),
        density_(context_planes(config.problem), config.recipe.density.size, config.recipe.head) {}

  void visit(const ParameterVisitor<B>& visitor) const {
    subspace.visit(visitor);
    visitor("density", density_.parameters());
  }

  /// With a `donor`, a stored model of the same problem, it takes that one's subspace and learns the density
  /// alone.
  void fit(Training<B>& training, const Archive* donor) {
    visit([&](const std::string& name, nn::Parameters<B>& parameters) {
      parameters.initialize(training.key("weights").fold(name));
    });
    if (donor)
      subspace.visit([&](const std::string& name, nn::Parameters<B>& parameters) {
        read_weights(*donor, name, parameters);
      });
    else
      subspace.fit(training);
    const Moments unseen =
        moments(training, training.reserved.empty() ? training.validation : training.reserved);
    set_scales(unseen);
    // A subspace fits the images that it has memorised too well, and a density learned there is
    // overconfident.
    const bool memorised =
        !training.reserved.empty() &&
        training.ranks().agreed(moments(training, training.learning).residual / unseen.residual) < 0.85;
    const auto loss = [&](const Pass<B>& pass) {
      const Subspaces<B> subspaces = subspace(pass.examples.y);
      const Var<B> h = density_.extractor(pass.input(context(pass.examples.y, subspaces)));
      const Tensor<B> v = subspaces.coordinates(pass.examples.x) / scales(subspaces.sigma);
      return pass.tape ? density_.head.loss(h, v, pass.key) : density_.head.held_out_loss(h, v, pass.key);
    };
    training.fit("density", density_.parameters(), config.recipe.density, loss,
                 memorised ? training.reserved : training.learning_and_reserved);
    config.history = training.history;
  }

  static void read_weights(const Archive& archive, const std::string& network,
                           nn::Parameters<B>& parameters) {
    for (const auto& entry : parameters.entries())
      archive.get(network + '.' + entry.name, entry.parameter.value);
  }

  Tensor<B> features(const Tensor<B>& y, const Subspaces<B>& subspaces) const {
    return density_.extractor(context(y, subspaces)).value();
  }

  /// The density for one row of features and of σ, over v in the user's units.
  Energy energy(const Tensor<B>& features, const Tensor<B>& sigma) const {
    return energy_of<B>(density_.head, features, affine(scales(sigma), config.problem.image_units.scale));
  }

  /// Networks answer just as confidently for values that they have never seen, such as 0–255 for 0–1.
  void require_familiar(const Tensor<B>& y) const {
    const double excess = root_mean_square(y) / config.reach;
    require(excess < 3, "the measurement's values lie about ", std::round(excess),
            " times as far out as any in training: give them in the training images' units, which `ppde "
            "inspect` shows");
  }

  /// How many images to take through the networks at once.
  Index batch() const {
    return std::clamp<Index>(4 * B::working_set / config.problem.geometry.image().size(), 1, 128);
  }

  /// Appends a score for each example.
  void score(const Examples<B>& examples, std::vector<Score>& scores) const {
    const Subspaces<B> subspaces = subspace(examples.y);
    const Tensor<B> h = features(examples.y, subspaces);
    const double scale = config.problem.image_units.scale;
    const auto errors = sum(map(fn::Square{}, examples.x - subspaces.origin).flattened(), 1).to_vector();
    const auto v = subspaces.coordinates(examples.x).to_vector(), sigma = subspaces.sigma.to_vector();
    const Index dims = config.problem.dims, first = std::ssize(scores);
    scores.resize(scores.size() + errors.size());
    B::for_tasks(std::ssize(errors), [&](Index i) {
      Score& score = scores[first + i];
      score.squared_error = errors[i] * scale * scale;
      auto truth = make_array<Points>(1, dims);
      for (Index k = 0; k < dims; ++k) {
        const double coordinate = truth(0, k) = v[i * dims + k] * scale,
                     deviation = sigma[i * dims + k] * scale;
        score.captured += coordinate * coordinate;
        score.mahalanobis += std::pow(coordinate / deviation, 2), score.log_sigma += std::log(deviation);
      }
      const Energy density = energy(h.rows(i, 1), subspaces.sigma.rows(i, 1));
      const density::Grid grid = density.resolve({.size = dims == 1   ? 0
                                                          : dims == 2 ? 65
                                                                      : 33,
                                                  .tolerance = 1e-2});
      score.nll = grid.log_normalizer() - density.log_density(truth)(0);
      score.rank = grid.mass_above(std::exp(-score.nll));
    });
  }

 private:
  static ModelConfig validated(ModelConfig settings) {
    const Problem& problem = settings.problem;
    problem.geometry.validate();
    require(problem.dims >= 1 && problem.dims <= 3, "a posterior has 1, 2 or 3 dimensions, not ",
            problem.dims);
    require(problem.dims <= problem.geometry.rank(), "what the measurement leaves unknown has rank ",
            problem.geometry.rank(), ", too few for ", problem.dims,
            " directions: ask for fewer dimensions, or hide more");
    require(settings.recipe.head.dims == problem.dims, "the recipe's head must have the model's ",
            problem.dims, " dimensions");
    settings.recipe.validate();
    return settings;
  }

  static nn::Planes context_planes(const Problem& problem) {
    return problem.geometry.measured_planes().followed_by(problem.geometry.unknown_planes(),
                                                          1 + problem.dims);
  }

  /// Below this share of a typical σ, NPPC's is not to be trusted as a scale.
  static constexpr double least_sigma = 0.01;

  /// What the head's coordinates are multiplied by to give v: (n, dims).
  Tensor<B> scales(const Tensor<B>& sigma) const {
    if (!config.recipe.standardizes) return full<B>(sigma.shape(), config.spread);
    const double floor = least_sigma * config.typical_sigma;
    return affine(map(fn::Sqrt{}, affine(map(fn::Square{}, sigma), 1, floor * floor)), config.spread);
  }

  /// y, x0 and the directions as channels. The directions have pixels of about 1, and tell σ where the head
  /// needs it.
  Tensor<B> context(const Tensor<B>& y, const Subspaces<B>& subspaces) const {
    const auto values = static_cast<double>(subspaces.directions.extent(2));
    const Tensor<B> sigma = subspaces.sigma.reshaped(subspaces.directions.shape().with(2, 1));
    const Tensor<B> gain = config.recipe.standardizes
                               ? map(fn::Sqrt{}, affine(sigma, values / config.typical_sigma))
                               : full<B>(sigma.shape(), std::sqrt(values));
    return concat(3, slice(y, 3, 0, config.problem.geometry.measured_channels), subspaces.origin,
                  transpose(subspaces.directions * gain)
                      .reshaped(y.shape().with(3, subspaces.origin.extent(3) * config.problem.dims)));
  }

  struct Moments {
    Tensor<B> v, sigma;   ///< (n, dims)
    double residual = 0;  ///< The mean per image.
    double reach = 0;
  };

  Moments moments(const Training<B>& training, std::span<const Index> images) const {
    // A few batches' worth: enough to tell, and quick on large images.
    images = images.first(std::min(std::ssize(images), std::clamp<Index>(8 * batch(), 24, 1024)));
    Moments result;
    for_batches<B>(
        training.corpus(), images, batch(), training.key("moments"), [&](const Indices<B>& indices, Key key) {
          const auto [x, y] = training.draw(indices, key);
          const Subspaces<B> subspaces = subspace(y);
          const Tensor<B> v = subspaces.coordinates(x);
          result.v = result.v ? concat(0, result.v, v) : v;
          result.sigma = result.sigma ? concat(0, result.sigma, subspaces.sigma) : subspaces.sigma;
          result.residual +=
              (sum(map(fn::Square{}, x - subspaces.origin)).item() - sum(map(fn::Square{}, v)).item()) /
              static_cast<double>(images.size());
          result.reach = std::max(result.reach, root_mean_square(y));
        });
    return result;
  }

  void set_scales(const Moments& unseen) {
    config.reach = std::max(config.reach, unseen.reach);
    config.typical_sigma = root_mean_square(unseen.sigma), config.spread = 1;
    if (config.recipe.head_unit == 0) return;
    const double least = config.recipe.standardizes ? 1e-3 / config.typical_sigma : 1e-3;
    config.spread =
        config.recipe.head_unit * std::max(root_mean_square(unseen.v / scales(unseen.sigma)), least);
  }

  static double root_mean_square(const Tensor<B>& x) { return std::sqrt(mean_value(map(fn::Square{}, x))); }

  nn::Network<B, ConditionalDensity<B, Extractor, Head>> density_;
};

}  // namespace ppde
