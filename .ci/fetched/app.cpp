// Trains on flat grey images under noise, whose posterior is known: it lies around the measurement's mean.
#include <cmath>
#include <iostream>
#include <numeric>
#include <ppde/cpu.hpp>
#include <ppde/ppde.hpp>

int main() {
  constexpr ppde::Index count = 2000, side = 4, pixels = side * side;
  auto images = ppde::make_array<ppde::Images>(count, 1, side, side);
  for (ppde::Index i = 0; i < count * pixels; ++i)
    images.data()[i] = static_cast<float>(ppde::Key(1).uniform(i / pixels));
  const auto model =
      ppde::FastModel<ppde::Cpu<float>>::train(images, ppde::Denoise{0.2}, {.dims = 1, .time_limit = 4});

  for (const float grey : {0.3F, 0.7F}) {
    auto measured = ppde::make_array<ppde::Image>(1, side, side);
    measured.fill(grey);
    const ppde::Posterior posterior = model.posterior(measured);
    const ppde::Image likeliest = posterior.restore(posterior.modes()[0].location);
    const double mean = std::accumulate(likeliest.data(), likeliest.data() + pixels, 0.0) / pixels;
    std::cout << "the likeliest grey for a measurement of " << grey << " is " << mean << '\n';
    if (!(std::abs(mean - grey) < 0.15)) return 1;
  }
}
