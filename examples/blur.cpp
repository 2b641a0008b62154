// A degradation of your own: this one blurs digits, and adds a little noise.
#include <CLI/CLI.hpp>
#include <iostream>

#include "ppde/cpu.hpp"
#include "ppde/io/pen_digits.hpp"
#include "ppde/ppde.hpp"
#include "program.hpp"

namespace {

struct Blur {
  double radius, noise;

  /// The measurement has the image's size and units, and leaves no part of it exactly known.
  ppde::Geometry geometry(const ppde::Geometry& plain) const { return plain; }
  ppde::Json describe() const { return {{"name", "blur"}, {"radius", radius}, {"noise", noise}}; }

  /// `clean` is (n, h, w, c).
  template <ppde::Backend B>
  ppde::Tensor<B> operator()(const ppde::Tensor<B>& clean, ppde::Key key) const {
    const auto reach = static_cast<ppde::Index>(std::ceil(2 * radius));
    auto blurred = clean;
    for (const bool down : {true, false}) {
      auto total = ppde::zeros<B>(clean.shape());
      double weights = 0;
      for (ppde::Index shift = -reach; shift <= reach; ++shift) {
        const double weight = std::exp(-0.5 * std::pow(static_cast<double>(shift) / radius, 2));
        total = add_scaled(total, weight,
                           ppde::resample::window(blurred, down ? shift : 0, down ? 0 : shift,
                                                  clean.extent(1), clean.extent(2)));
        weights += weight;
      }
      blurred = affine(total, 1 / weights);
    }
    return add_scaled(blurred, noise, ppde::normal<B>(clean.shape(), key));
  }
};

// Only the parts that this program needs, which compiles sooner than FastModel.
using B = ppde::Cpu<float>;
using Model = ppde::Model<B, ppde::NppcSubspace<B, ppde::nn::LeanUNet<B>, ppde::nn::LeanUNet<B>>,
                          ppde::nn::ResNetS<B>, ppde::MixtureHead<B>, ppde::FastPreset>;

}  // namespace

int main(int argc, char** argv) {
  Blur blur{.radius = 3, .noise = 0.1};
  ppde::TrainOptions options{.time_limit = 30};
  CLI::App app("Trains on drawn digits under a blur, and reports on new ones");
  app.add_option("--radius", blur.radius, "The Gaussian's deviation, in pixels")->check(CLI::Range(0.1, 20.));
  app.add_option("--time-limit", options.time_limit, "Seconds of training");
  app.add_option("--seed", options.seed);

  return example::run(app, argc, argv, [&] {
    const ppde::Images digits = ppde::io::pen_digits(10'000, ppde::Key(1)),
                       test = ppde::io::pen_digits(500, ppde::Key(2));
    const ppde::Evaluation figures =
        Model::train(digits, blur, options).evaluate(ppde::Dataset<B>(test, blur));
    std::cout << "NLL " << figures.nll().mean << " against the Gaussian's " << figures.gaussian_nll().mean
              << "; the 90 % contour holds " << 100 * figures.coverage(0.9).mean << " % of the truths.\n";
  });
}
