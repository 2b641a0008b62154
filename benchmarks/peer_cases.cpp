// The paper's MNIST workloads, with the same networks and sizes as the PyTorch peer's cases of these names.
#include "cases.hpp"
#include "ppde/ppde.hpp"

namespace bench {
namespace {

using namespace ppde;
using EnergyModel = ConditionalDensity<B, nn::ResNetS<B>, MultilevelEnergy<B>>;
constexpr Index batch = 256, side = 28, pixels = side * side;
constexpr double spread = 1.5;

nn::Planes digits(Index channels) { return nn::Planes::all(side, side, channels); }
auto unet(Index in, Index out) {
  return random_network<nn::UNetS<B>>(digits(in), digits(out), nn::unet_s_size);
}
auto energy_model() { return random_network<EnergyModel>(digits(4), nn::resnet_s_size, HeadSize{}); }

Var<B> five_directions(const Var<B>& images) {
  return nppc::orthogonalize(transpose(reshape(images, {images.extent(0), pixels, 5})));
}

Work mmse_step() {
  const auto net = unet(1, 1);
  const auto y = noise({batch, side, side, 1}), x = normal<B>(y.shape(), Key());
  return training_step(net->parameters(), y.shape(), [=](const Slice<B>& slice) {
    return mean(square((*net)(slice.input(y)) - slice.input(x)));
  });
}

Work nppc_step() {
  const auto net = unet(2, 5);
  const auto y = noise({batch, side, side, 2}), error = noise({batch, pixels});
  return training_step(net->parameters(), y.shape(), [=](const Slice<B>& slice) {
    return nppc::loss(five_directions((*net)(slice.input(y))), slice.of(error), 0.1);
  });
}

Work mcd_step() {
  const auto net = energy_model();
  const auto y = noise({batch, side, side, 4}), v = noise({batch, 2});
  return training_step(net->parameters(), y.shape(), [=](const Slice<B>& slice) {
    return net->head.loss(net->extractor(slice.input(y)), slice.of(v), slice.key);
  });
}

Work mala_chain() {
  const auto head = random_network<MultilevelEnergy<B>>(HeadSize{});
  const auto styles = head->styles(noise({batch, 256}));
  const auto level = random_indices<B>(batch, MultilevelEnergy<B>::levels, Key());
  return [=, v = noise({batch, 2})] { head->negatives(v, styles, level, Key()); };
}

Work features_1() {
  return [net = energy_model(), y = noise({1, side, side, 4})] { net->extractor(y); };
}

Work grid_201() {
  auto grid = make_array<Points>(201 * 201, 2);
  for (Index row = 0; row < 201; ++row)
    for (Index col = 0; col < 201; ++col)
      grid(row * 201 + col, 0) = 0.06 * static_cast<double>(row - 100),
                            grid(row * 201 + col, 1) = 0.06 * static_cast<double>(col - 100);
  return [grid, head = random_network<MultilevelEnergy<B>>(HeadSize{}), h = noise({1, 256})] {
    const Values values = energy_of<B>(*head, h, spread).log_density(grid);
    const Var<B> log_density = as_tensor<B>(values);
    benchmark::DoNotOptimize((log_density - logsumexp(log_density, 0)).value().data());
  };
}

// The peer's fixed box, refined adaptively to within 1e-3 of the full grid, and then the four contour levels.
Work posterior_1() {
  return [restorer = unet(1, 1), nppc = unet(2, 5), net = energy_model(), y = noise({1, side, side, 1})] {
    const Tensor<B> both = concat(3, y, (*restorer)(y).value());
    const Tensor<B> w =
        transpose(slice(five_directions((*nppc)(both)), 1, 0, 2).value()).reshaped({1, side, side, 2});
    const Energy energy = energy_of<B>(net->head, net->extractor(concat(3, both, w)).value(), spread);
    const auto grid =
        density::tabulate(energy.log_density, {{-6, -6}, {6, 6}}, {.size = 201, .find_range = false});
    for (const double label : contour_labels)
      benchmark::DoNotOptimize(grid.level(label * (1 - grid.outside_mass())));
  };
}

}  // namespace

std::vector<Case> peer_cases(B /*backend*/) {
  return {{"mmse_step", mmse_step},    {"nppc_step", nppc_step},   {"mcd_step", mcd_step},
          {"mala_chain", mala_chain},  {"features_1", features_1}, {"grid_201", grid_201},
          {"posterior_1", posterior_1}};
}

}  // namespace bench
