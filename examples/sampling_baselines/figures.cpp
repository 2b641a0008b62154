#include <iostream>

#include "ppde/density/tabulate.hpp"
#include "ppde/report.hpp"
#include "study.hpp"

namespace baselines {
namespace {

using report::Figure;
using report::Rect;
using report::to_picture;

/// Square cells, filled row by row.
Rect cell(report::XY corner, double side, double gap, Index columns, Index i) {
  const Index row = i / columns;
  return {corner.x + (side + gap) * static_cast<double>(i % columns),
          corner.y + (side + gap) * static_cast<double>(row), side, side};
}

density::Grid gaussian_of(const Posterior& posterior) {
  const std::vector<double>& sigma = posterior.sigma();
  const auto log_density = [&](const Points& v) {
    auto values = make_array<Values>(extent(v, 0));
    for (Index i = 0; i < extent(v, 0); ++i)
      values(i) = -(std::pow(v(i, 0) / sigma[0], 2) + std::pow(v(i, 1) / sigma[1], 2)) / 2;
    return values;
  };
  return density::tabulate(log_density, posterior.grid().box());
}

/// The paper's Fig. S10.
Figure comparison(const Posterior& ours, const Image& truth, const NamedSampler& sampler,
                  const Images& samples, const Kernel& kernel) {
  const sampling::Plane plane = plane_of(ours);
  const Posterior kde = sampling::kde_posterior(ours.measurement(), samples, plane,
                                                kernel.on(sampling::coordinates(samples, plane)));
  Figure figure(1340, 340);
  const auto input = [](Index i) { return cell({16, 24}, 70, 28, 2, i); };
  figure.add(input(0), to_picture(ours.measurement()), "y").add(input(1), to_picture(ours.x0()), "x₀");
  figure.add(input(2), report::signed_picture(image_at(ours.directions(), 0)), "w₁");
  figure.add(input(3), report::signed_picture(image_at(ours.directions(), 1)), "w₂");
  figure.add(input(4), to_picture(truth), "truth x");
  Rect panel{196, 8, 300, 324};
  for (const report::Plot& plot :
       report::comparison_plots({{"Gaussian", gaussian_of(ours)}, {"KDE", kde.grid()}, {"PPDE", ours.grid()}},
                                ours.project(truth)))
    figure.add(panel, plot), panel.x += 304;
  figure.text({1222, 20}, text("Some of the ", sampler.title, "'s ", extent(samples, 0), " samples"));
  for (Index i = 0; i < std::min<Index>(extent(samples, 0), 12); ++i)
    figure.add(cell({1120, 34}, 64, 6, 3, i), to_picture(image_at(samples, i)));
  return figure;
}

report::Curve relative_to_peak(const std::string& label, const density::Grid& grid) {
  report::Curve curve{label, grid.axis(0), grid.values()};
  for (const double peak = std::ranges::max(curve.y); double& value : curve.y) value /= peak;
  return curve;
}

/// The paper's Fig. S3 (b). The slice and the samples' projection come from the same energy.
Figure slice_and_projection(const Posterior& ours, const sampling::ImageEnergy<B>& energy,
                            const Images& samples) {
  const sampling::Plane line{ours.x0(), to_array<Images>(as_tensor<B>(ours.directions()).rows(0, 1))};
  const density::Grid projected = ours.grid().marginal({0});
  const density::Interval range = report::view_of(projected, 0.995, {})[0];
  const auto along = [&](const Points& v) {
    auto images = make_array<Images>(extent(v, 0), 1, extent(line.x0, 1), extent(line.x0, 2));
    for (Index i = 0; i < extent(v, 0); ++i)
      std::ranges::copy(ours.restore({v(i, 0), 0}).storage(), &images(i, 0, 0, 0));
    return energy.log_density(ours.measurement(), images);
  };
  report::Plot plot("Along x₀ + v₁w₁", "v₁", "density / its peak");
  plot.x_range = range, plot.y_range = {0, 1.4};
  plot.area(relative_to_peak("projected: PPDE", projected));
  plot.curve(relative_to_peak("projected: the EBM's samples",
                              sampling::kde_posterior(ours.measurement(), samples, line).grid()));
  plot.area(relative_to_peak("sliced: the EBM", density::tabulate(along, {{range.low}, {range.high}},
                                                                  {.tolerance = 0, .find_range = false})));

  Figure figure(760, 440);
  figure.add({116, 8, 630, 320}, plot);
  figure.add({20, 36, 76, 76}, to_picture(ours.measurement()), "y")
      .add({20, 136, 76, 76}, to_picture(ours.x0()), "x₀");
  figure.add({20, 236, 76, 76}, report::signed_picture(image_at(line.directions, 0)), "w₁");
  for (Index i = 0; i < 8; ++i) {
    const double v = std::lerp(range.low, range.high, (static_cast<double>(i) + 0.5) / 8);
    figure.add(cell({168, 340}, 66, 6, 8, i), to_picture(ours.restore({v, 0})), report::numeral(v, 2));
  }
  return figure;
}

/// For each sampler, the first samples of five digits in a row, none of them picked.
Figure gallery(const Models& models, Index first, Key key) {
  constexpr Index rows = 5, columns = 6;
  constexpr double side = 42, pitch = 44, block = columns * pitch + 16;
  Figure figure(120 + block * static_cast<double>(models.samplers.size()), 40 + rows * pitch);
  figure.text({12 + side / 2, 16}, "truth").text({12 + pitch + side / 2, 16}, "y");
  for (Index row = 0; row < rows; ++row) {
    const Index index = (first + row) % extent(models.digits, 0);
    const Image truth = image_at(models.digits, index), y = models.ppde.measure(truth, key.fold(index));
    figure.add(cell({12, 28}, side, pitch - side, 2, 2 * row), to_picture(truth));
    figure.add(cell({12, 28}, side, pitch - side, 2, 2 * row + 1), to_picture(y));
    for (double left = 118; const NamedSampler& sampler : models.samplers) {
      const Images samples = sampler.sample(y, columns, key.fold(sampler.key).fold(index));
      if (row == 0) figure.text({left + columns * pitch / 2, 16}, sampler.title);
      for (Index i = 0; i < columns; ++i)
        figure.add(cell({left, 28}, side, pitch - side, columns, row * columns + i),
                   to_picture(image_at(samples, i)));
      left += block;
    }
  }
  return figure;
}

}  // namespace

void draw_figures(const Models& models, const Options& options) {
  std::filesystem::create_directories(options.out);
  const auto file = [&](const char* name) {
    return Path(options.out) / text(options.task, '-', name, ".png");
  };
  const Key key = Key(options.seed).fold("figures");
  const Image truth = image_at(models.digits, options.digit),
              y = models.ppde.measure(truth, key.fold(options.digit));
  const Posterior ours = models.ppde.posterior(y);
  const NamedSampler& first = models.samplers.front();
  comparison(ours, truth, first, first.sample(y, options.samples, key),
             Kernel::of(options.settings.at(first.key)))
      .write(file("comparison"), 1);
  if (models.energy)
    slice_and_projection(ours, *models.energy, first.sample(y, 512, key)).write(file("slice"), 1);
  gallery(models, options.digit, key).write(file("samples"), 1);
  std::cerr << "The figures are in " << options.out << ".\n";
}

}  // namespace baselines
