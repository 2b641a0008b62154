#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>

#include "ppde/flow/axes.hpp"
#include "ppde/sampling/energy_parts.hpp"

namespace ppde::sampling {

struct EnergyOptions {
  Index axes = 40;  ///< How many leading axes the chains move along; at most all that are unknown.
  Index width = 384, energy_width = 192;  ///< Of the restorer and the decoder, and of the energy's network.
  Index restorer_steps = 2500, decoder_steps = 4000, energy_steps = 20'000, batch = 128;
  double rate = 2e-3;
  std::uint64_t seed = 0;
  train::Supervision supervision{};
};

namespace detail {

/// One training of an image energy: the restorer, the axes of its errors, then the decoder and the energy.
template <Backend B>
class EnergyTraining {
 public:
  /// From and to (count, channels, height, width).
  using Measure = std::function<Tensor<B>(const Tensor<B>&, Key)>;

  EnergyTraining(const Images& clean, const Geometry& geometry, const Json& task, Measure measure,
                 const EnergyOptions& options)
      : options_(checked(options, clean, geometry)),
        clean_(as_tensor<B>(clean)),
        measure_(std::move(measure)),
        session_(options.seed, {}, options.supervision,
                 {{"data", flow::detail::fingerprint(clean)},
                  {"task", task},
                  {"geometry", geometry},
                  {"sizes", {options.axes, options.width, options.energy_width}},
                  {"plan",
                   {options.restorer_steps, options.decoder_steps, options.energy_steps, options.batch,
                    options.rate}}}) {
    const auto [low, high] = std::ranges::minmax(clean.storage());
    require(low < high, "the images are all the same: an energy model needs images that vary");
    const Tensor<B> some = spread_out(2048), y = measure_(some, session_.key("units"));
    require(y.shape() == batch_of(some.extent(0), geometry.measurement()),
            "the degradation gave measurements ", y.shape(), " but its geometry says ",
            geometry.measurement());
    parts_ = std::make_shared<EnergyParts<B>>(EnergyConfig{
        {geometry}, options.width, options.energy_width, units_of(some), units_of(y), low, high});
  }

  std::shared_ptr<const EnergyParts<B>> run() {
    EnergyParts<B>& parts = *parts_;
    fit("restorer", parts.restorer.parameters(), options_.restorer_steps,
        [&](const Indices<B>& indices, Key key, Tape<B>* tape) {
          const Tensor<B> x = take(clean_, 0, indices), y = measure_(x, key);
          return image_loss(parts.restorer.out(parts.restorer.trunk({parts.read(y), tape})), x, y);
        });
    find_axes();
    remember();
    fit("decoder", parts.decoder->parameters(), options_.decoder_steps,
        [&](const Indices<B>& indices, Key key, Tape<B>* tape) {
          const Tensor<B> x = take(clean_, 0, indices),
                          z = parts.energy->with_least_noise(take(z_, 0, indices), key.fold(0));
          return image_loss(parts.decoded(z, context(indices), tape), x,
                            parts.exact ? measure_(x, key.fold(1)) : Tensor<B>());
        });
    measure_rest();
    fit("energy", parts.energy->parameters(), options_.energy_steps,
        [&](const Indices<B>& indices, Key key, Tape<B>* tape) {
          const Tensor<B> z = take(z_, 0, indices);
          return tape ? parts.energy->loss(z, context(indices), key, *tape)
                      : parts.energy->held_out_loss(z, context(indices), key);
        });
    return parts_;
  }

 private:
  static EnergyOptions checked(const EnergyOptions& options, const Images& clean, const Geometry& geometry) {
    geometry.validate();
    require(extent(clean, 0) >= 10, "an energy model needs at least 10 images, and there are ",
            extent(clean, 0));
    require(geometry.image().size() <= flow::max_example_values, "an energy model takes images of at most ",
            flow::max_example_values, " values, and these have ", geometry.image().size(),
            ": crop or shrink them");
    require(geometry.rank() >= 1, "the measurement leaves nothing unknown: give a hole");
    for (const Index size : {options.axes, options.width, options.energy_width})
      require(size >= 1 && size <= 4096, "an energy model's axes and widths must lie in 1 to 4096, not ",
              size);
    require(
        std::min({options.restorer_steps, options.decoder_steps, options.energy_steps, options.batch}) >= 1,
        "an energy model needs positive steps and batch");
    flow::require_finite(clean, "image");
    return options;
  }

  static Units units_of(const Tensor<B>& values) {
    const double offset = mean_value(values);
    const Tensor<B> centred = affine(values, 1, -offset);
    const double deviation = std::sqrt(mean_value(centred * centred));
    return {offset, deviation > 0 ? deviation : 1};
  }

  /// Up to `most` images from all over the set, which may be sorted.
  Tensor<B> spread_out(Index most) const {
    std::vector<Index> order = train::first_indices(clean_.extent(0));
    train::shuffle(order, session_.key("survey"));
    order.resize(std::min(most, clean_.extent(0)));
    return take(clean_, 0, Indices<B>({std::ssize(order)}, order));
  }

  void fit(const char* name, nn::Parameters<B>& parameters, Index steps,
           const flow::detail::ExampleLoss<B>& loss) {
    flow::detail::fit<B>(session_, name, parameters,
                         flow::detail::plan_of(steps, options_.batch, options_.rate), clean_.extent(0), loss);
  }

  Var<B> image_loss(const Var<B>& output, const Tensor<B>& x, const Tensor<B>& y) const {
    return flow::detail::straight_loss(output, affine(parts_->images_of(output.value(), y) - x.flattened(),
                                                      1 / parts_->config.image_units.scale));
  }

  void find_axes() {
    EnergyConfig& config = parts_->config;
    const Tensor<B> x = spread_out(10'000), mean = parts_->restore(measure_(x, session_.key("axes"))).mean;
    const auto axes = flow::Axes<B>::of(to_array<Images>(x - mean.reshaped(x.shape())));
    const Index kept = std::min(options_.axes, config.geometry.rank());
    const double share = 1 / static_cast<double>(x.extent(0));
    config.unit = axes.scale[0] * std::sqrt(axes.variances[0]);
    const Tensor<B> to_axes = transpose(axes.basis.rows(0, kept)),
                    centres = affine(matmul(mean, to_axes), 1 / config.unit);
    const Tensor<B> origin = affine(sum(centres, 0), share), centred = centres - origin;
    for (const double squares : sum(centred * centred, 0).to_vector()) {
      // An axis without variation still needs a finite precision.
      config.variances.push_back(std::max(axes.variances[config.variances.size()] / axes.variances[0], 1e-4));
      config.totals.push_back(config.variances.back() + squares * share);
    }
    parts_->build_rest();
    parts_->to_axes = to_axes, parts_->origin = origin;
  }

  /// The restorer is frozen from here on, so it runs once, on one measurement of each image.
  void remember() {
    const Index count = clean_.extent(0), axes = parts_->origin.size();
    z_ = Tensor<B>({count, axes});
    known_ = {Tensor<B>({count, options_.width}), Tensor<B>({count, axes})};
    for (Index first = 0; first < count; first += 1024) {
      const Tensor<B> x = clean_.rows(first, std::min<Index>(1024, count - first));
      const auto restored = parts_->restore(measure_(x, session_.key("measurements").fold(first)));
      const Context<B> context = parts_->context_of(restored);
      copy_along(0, parts_->coordinates(x.flattened() - restored.mean), 0, z_, first, x.extent(0));
      copy_along(0, context.features, 0, known_.features, first, x.extent(0));
      copy_along(0, context.centre, 0, known_.centre, first, x.extent(0));
    }
  }

  Context<B> context(const Indices<B>& indices) const {
    return {take(known_.features, 0, indices), take(known_.centre, 0, indices)};
  }

  void measure_rest() {
    EnergyConfig& config = parts_->config;
    const Index rest = config.geometry.rank() - parts_->origin.size();
    config.rest_deviation = config.unit;
    if (rest == 0) return;
    const Tensor<B> x = spread_out(2048), y = measure_(x, session_.key("rest"));
    const double squares = mean_value(parts_->rest_squares(x.flattened(), y, parts_->restore(y)));
    config.rest_deviation *= std::sqrt(std::max(squares / static_cast<double>(rest), 1e-8));
  }

  EnergyOptions options_;
  Tensor<B> clean_;
  Measure measure_;
  train::Session session_;
  std::shared_ptr<EnergyParts<B>> parts_;
  Tensor<B> z_;
  Context<B> known_;
};

}  // namespace detail
}  // namespace ppde::sampling
