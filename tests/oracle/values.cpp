// Writes weights, inputs, random draws, outputs and gradients of the paper's networks, for check.py.
#include "ppde/cpu.hpp"
#include "ppde/nn/edsr.hpp"
#include "ppde/nn/large.hpp"
#include "ppde/nn/resnet.hpp"
#include "ppde/nn/unet.hpp"
#include "ppde/posterior/conditional_density.hpp"
#include "ppde/posterior/heads/multilevel_energy.hpp"
#include "ppde/posterior/nppc_loss.hpp"
#include "ppde/train/archive.hpp"

using namespace ppde;
using B = Cpu<double>;

namespace {

nn::Planes digits(Index channels) { return nn::Planes::all(28, 28, channels); }

/// Also moves the gains off their starting values, some of which would hide a whole branch.
void randomise(nn::Parameters<B>& parameters) {
  parameters.initialize(Key(1));
  for (const auto& entry : parameters.entries()) {
    const Tensor<B>& value = entry.parameter.value;
    if (entry.name.ends_with("mala_step_gain"))
      fill(value, 30);
    else if (entry.shape.rank() == 1)
      map_into(value, fn::AddScaled<double>{0.3}, value, normal<B>(entry.shape, Key(2).fold(entry.name)));
  }
  parameters.attach_gradients();
}

void put_parameters(Archive& archive, const std::string& prefix, const nn::Parameters<B>& parameters) {
  for (const auto& entry : parameters.entries()) {
    archive.put(prefix + entry.name, entry.parameter.value);
    archive.put("gradient." + prefix + entry.name, entry.parameter.gradient.value());
  }
}

void directions(Archive& archive) {
  const nn::Network<B, nn::UNetS<B>> net(digits(2), digits(5), nn::unet_s_size);
  randomise(net.parameters());
  const auto images = normal<B>({12, 28, 28, 2}, Key(3)), error = normal<B>({12, 784}, Key(4));
  Tape<B> tape;
  const Var<B> output = net(tape.constant(images));
  const Var<B> loss = nppc::loss(nppc::orthogonalize(transpose(reshape(output, {12, 784, 5}))), error, 0.1);
  tape.backward(loss);
  put_parameters(archive, "unet.", net.parameters());
  archive.put("nppc.images", images), archive.put("nppc.error", error);
  archive.put("nppc.output", output.value()), archive.put("nppc.loss", loss.value());
}

void energy(Archive& archive) {
  using Head = MultilevelEnergy<B>;
  constexpr Index batch = 12;
  const nn::Network<B, ConditionalDensity<B, nn::ResNetS<B>, Head>> net(digits(4), nn::resnet_s_size,
                                                                        HeadSize{});
  randomise(net.parameters());
  const auto images = normal<B>({batch, 28, 28, 4}, Key(5)), v = normal<B>({batch, 2}, Key(6));
  const Key key(7);
  Tape<B> tape;
  const Var<B> features = net.extractor(tape.constant(images)), loss = net.head.loss(features, v, key);
  tape.backward(loss);
  net.parameters().apply_rules();
  put_parameters(archive, "cebm.", net.parameters());
  archive.put("mcd.images", images), archive.put("mcd.v", v);
  archive.put("mcd.features", features.value()), archive.put("mcd.loss", loss.value());
  archive.put("mcd.levels", net.head.all_levels(v, net.head.styles(features.value())).value());
  archive.put("mcd.first_level", net.head.given(features.value())(v).value());

  // The draws that the loss made, for PyTorch to make again.
  archive.description["level"] = random_indices<B>(batch, Head::levels, key.fold(0)).to_vector();
  archive.put("mcd.normal.0", normal<B>(v.shape(), key.fold(1)));
  for (Index i = 0; i < Head::chain_steps; ++i) {
    archive.put(text("mcd.normal.", i + 1), normal<B>(v.shape(), key.fold(2).fold(i).fold(0)));
    archive.put(text("mcd.uniform.", i), uniform<B>({batch}, key.fold(2).fold(i).fold(1)));
  }
}

/// Narrow, but with all the levels of the real one.
template <class Net, class Out>
void large(Archive& archive, const std::string& name, nn::Size size, const Out& out) {
  nn::Planes in = nn::Planes::all(128, 64, 5);
  in.enlarged = 3, in.factor = 4, size.width = 16, size.blocks = 2;
  const nn::Network<B, Net> net(in, out, size);
  randomise(net.parameters());
  const auto images = normal<B>({2, 128, 64, 5}, Key(8));
  Tape<B> tape;
  const Var<B> output = net(tape.constant(images));
  tape.backward(mean(square(output)));
  put_parameters(archive, name + '.', net.parameters());
  archive.put("large.images", images), archive.put("output." + name, output.value());
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 2, "give the file to write");
  Archive archive{"oracle"};
  directions(archive);
  energy(archive);
  large<nn::LargeUNet<B>>(archive, "unet_m", nn::unet_m_size, nn::Planes::all(128, 64, 2));
  large<nn::AfterEdsr<B, nn::LargeUNet<B>>>(archive, "unet_l", nn::unet_l_size, nn::Planes::all(128, 64, 2));
  large<nn::LargeEncoder<B>>(archive, "cebm_l", nn::encoder_l_size, Index{7});
  archive.save(argv[1]);
}
