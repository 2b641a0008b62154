#pragma once

#include <optional>
#include <vector>

#include "ppde/flow/fit.hpp"
#include "ppde/sampling/level_energy.hpp"
#include "ppde/sampling/observation.hpp"

namespace ppde::sampling::detail {

/// The part of a geometry that an energy's file holds.
struct StoredGeometry : Geometry {};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredGeometry, channels, height, width, measured_channels, factor, hole,
                                   grey_is_known)

/// All that an image energy holds besides its tensors. Lengths are in the images' units.
struct EnergyConfig {
  StoredGeometry geometry;
  Index width = 0, energy_width = 0;
  Units image_units{}, measurement_units{};
  double low = 0, high = 0;                   ///< The training images' range.
  double unit = 1;                            ///< Of the coordinates: the first one's standard deviation.
  std::vector<double> variances{}, totals{};  ///< See LevelEnergy.
  double rest_deviation = 1;                  ///< Along each of the other axes, given the coordinates.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EnergyConfig, geometry, width, energy_width, image_units,
                                   measurement_units, low, high, unit, variances, totals, rest_deviation)

/// From rows to images, through features.
template <Backend B>
struct Regressor {
  Regressor(const nn::Scope<B>& scope, Index in, Index width, Index values)
      : trunk(scope / "trunk", in, width), out(scope / "out", width, values, 0.1) {}

  flow::detail::Trunk<B> trunk;
  nn::Linear<B> out;
};

/// The three networks of an image energy, and the maps between them. Images are rows, in the user's units.
template <Backend B>
struct EnergyParts {
  using T = typename B::Scalar;

  EnergyConfig config;
  std::optional<Observation<B>> exact{};
  nn::Network<B, Regressor<B>> restorer;  ///< The conditional mean and the features, from y.
  // The rest is built once the axes are known.
  Tensor<B> to_axes{}, origin{};  ///< (values, axes), and the mean of all images along them.
  std::optional<nn::Network<B, LevelEnergy<B>>> energy{};
  std::optional<nn::Network<B, Regressor<B>>>
      decoder{};  ///< The whole image, from its coordinates and the features.

  explicit EnergyParts(const EnergyConfig& given)
      : config(given),
        restorer(given.geometry.measurement().size(), given.width, given.geometry.image().size()) {
    if (config.geometry.constrains()) exact = Observation<B>::exact_part(config.geometry);
  }

  void build_rest() {
    const Index axes = std::ssize(config.variances), values = config.geometry.image().size();
    to_axes = Tensor<B>({values, axes}), origin = Tensor<B>({1, axes});
    energy.emplace(config.variances, config.totals, config.width, config.energy_width);
    decoder.emplace(axes + config.width, config.width, values);
  }

  /// Measurements (count, channels, height, width) as the restorer reads them: blank in the hole.
  Tensor<B> read(const Tensor<B>& y) const {
    const Tensor<B> standard =
        affine(affine(y, 1, -config.measurement_units.offset), 1 / config.measurement_units.scale);
    return (config.geometry.hole.empty() ? standard : exact->adjoint(standard)).flattened();
  }

  /// A regressor's output as images within the training range, that agree with what y measures exactly.
  Tensor<B> images_of(const Tensor<B>& output, const Tensor<B>& y) const {
    const Tensor<B> images = map(fn::Clamp<T>{static_cast<T>(config.low), static_cast<T>(config.high)},
                                 affine(output, config.image_units.scale, config.image_units.offset));
    return exact ? exact->agreeing(images.reshaped(batch_of(images.extent(0), exact->image)), y).flattened()
                 : images;
  }

  Tensor<B> coordinates(const Tensor<B>& rows) const {
    return affine(matmul(rows, to_axes), 1 / config.unit);
  }

  struct Restored {
    Tensor<B> features, mean;
  };
  Restored restore(const Tensor<B>& y) const {
    const Var<B> features = restorer.trunk(read(y));
    return {features.value(), images_of(restorer.out(features).value(), y)};
  }
  Context<B> context_of(const Restored& restored) const {
    return {restored.features, coordinates(restored.mean) - origin};
  }

  Var<B> decoded(const Tensor<B>& z, const Context<B>& context, Tape<B>* tape = nullptr) const {
    const Tensor<B> features = zeros<B>({z.extent(0), 1}) + context.features;
    return decoder->out(decoder->trunk({concat(1, energy->whitened(z, context), features), tape}));
  }

  /// The squared distance of each image from the decoder's, outside the axes.
  Tensor<B> rest_squares(const Tensor<B>& images, const Tensor<B>& y, const Restored& restored) const {
    const Tensor<B> z = coordinates(images - restored.mean);
    const Tensor<B> miss = images - images_of(decoded(z, context_of(restored)).value(), y);
    const Tensor<B> rest =
        affine(miss - matmul(matmul(miss, to_axes), transpose(to_axes)), 1 / config.rest_deviation);
    return sum(rest * rest, 1);
  }
};

}  // namespace ppde::sampling::detail
