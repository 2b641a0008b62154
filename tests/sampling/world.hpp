#pragma once

#include "ppde/flow.hpp"
#include "ppde/sampling.hpp"
#include "support/tensors.hpp"

/// Images of 2×2×2 from three Gaussians, whose posteriors are known exactly.
namespace world {

using namespace ppde;
using density::GaussianMixture;

inline const Shape image{2, 2, 2};
constexpr Index values = 8, components = 3;

/// The components differ mostly where no task looks, so that posteriors keep several modes.
inline GaussianMixture mixture() {
  constexpr std::array<double, values> unseen{1.5, -1.5, 0, 0, -1.5, 1.5, 0, 0};
  auto means = make_array<Points>(components, values);
  auto covariances = make_array<density::Covariances>(components, values, values);
  for (Index m = 0; m < components; ++m)
    for (Index j = 0; j < values; ++j) {
      const Key tilt = Key(m).fold("tilt");
      means(m, j) = 5 + static_cast<double>(m - 1) * unseen[j] + 0.15 * Key(m).normal(j);
      for (Index k = 0; k < values; ++k)
        covariances(m, j, k) = 0.06 * ((j == k ? 1 : 0) + tilt.normal(j) * tilt.normal(k) / 2);
    }
  return {{0.5, 0.2, 0.3}, means, covariances};
}

inline Images images_of(const Points& rows) {
  auto images = make_array<Images>(extent(rows, 0), 2, 2, 2);
  std::ranges::copy(rows.storage(), images.data());
  return images;
}

inline const std::array<std::pair<const char*, Task>, 4>& tasks() {
  static const std::array<std::pair<const char*, Task>, 4> all{
      {{"inpaint", {Inpaint::rectangle(make_array<Images>(1, 2, 2, 2), 0, 0, 1, 2)}},
       {"colorize", {Colorize{}}},
       {"upscale", {Upscale{2}}},
       {"denoise", {Denoise{.sigma = 2}}}}};
  return all;
}

inline Tensor<Single> measured(const Task& task, const Tensor<Single>& images, Key key) {
  return channels_first(task(channels_last(images), key));
}

inline Image measurement(const Task& task, Key key) {
  const Images clean = images_of(mixture().sample(1, key));
  return image_at(to_array<Images>(measured(task, as_tensor<Single>(clean), key.fold("noise"))), 0);
}

/// The matrices are written out here, apart from the samplers' own.
inline GaussianMixture posterior(const Task& task, const Image& y) {
  const std::string name = task.describe().at("name");
  density::Point seen(y.data(), y.data() + y.size());
  if (name == "denoise") return mixture().posterior(seen, task.describe().at("sigma").get<double>());
  if (name == "inpaint") seen = {seen[2], seen[3], seen[6], seen[7]};
  auto matrix = make_array<Points>(seen.size(), values);
  for (Index i = 0; i < std::ssize(seen); ++i)
    for (Index j = 0; j < values; ++j)
      matrix(i, j) = name == "inpaint"    ? (j == 2 + i % 2 + i / 2 * 4 ? 1 : 0)
                     : name == "colorize" ? (j % 4 == i ? 0.5 : 0)
                                          : (j / 4 == i ? 0.25 : 0);
  return mixture().posterior(seen, matrix, 1e-3);
}

/// The exact score, behind a flow's rotation and units.
inline sampling::Prior<Single> prior() {
  const auto axes = flow::Axes<Single>::of(images_of(mixture().sample(2000, Key(1))));
  const auto in_axes = mixture().project(axes.mean, to_array<Points>(affine(axes.basis, 1 / axes.scale[0])));
  return sampling::prior_of(flow::MixtureScore<Single>(in_axes), axes,
                            flow::ExponentialSchedule::preserving(values, axes.variances[0]), image);
}

/// The exact posterior under 64 levels of noise.
struct ExactEnergy {
  Task task;

  sampling::Ladder<Single> given(const Image& y) const {
    const GaussianMixture exact = posterior(task, y);
    const auto rung = [exact](Index level) -> sampling::Ladder<Single>::Rung {
      const double sigma = 0.02 * std::pow(400, static_cast<double>(level) / 63);
      // Each component's offsets, whitened, are one block of columns of x · whitening − shifts.
      std::vector<float> whitening(values * components * values), shifts, peaks;
      for (Index m = 0; m < components; ++m) {
        std::vector<double> widened(&exact.covariances()(m, 0, 0),
                                    &exact.covariances()(m, 0, 0) + values * values),
            factor = widened;
        for (Index j = 0; j < values; ++j) widened[j * values + j] += sigma * sigma;
        density::detail::cholesky(widened.data(), values, factor.data());
        peaks.push_back(static_cast<float>(std::log(exact.weights()[m]) +
                                           density::detail::log_peak(factor.data(), values)));
        for (Index j = 0; j <= values; ++j) {
          std::vector<double> row(values);
          for (Index k = 0; k < values; ++k) row[k] = j == values ? exact.means()(m, k) : j == k ? 1 : 0;
          density::detail::whiten(factor.data(), values, row.data());
          if (j == values)
            shifts.insert(shifts.end(), row.begin(), row.end());
          else
            std::ranges::copy(row, &whitening[(j * components + m) * values]);
        }
      }
      return {[w = Tensor<Single>({values, components * values}, whitening),
               s = Tensor<Single>({components * values}, shifts),
               p = Tensor<Single>({components, 1}, peaks)](const Var<Single>& x) {
                const Var<Single> white =
                    reshape(transpose(matmul(x, Var(w)) - Var(s)), {components, values, x.extent(0)});
                return transpose(logsumexp(Var(p) - affine(flatten(sum(square(white), 1)), 0.5), 0));
              },
              full<Single>({1, values}, sigma)};
    };
    return {image,
            64,
            rung,
            full<Single>({1, values}, 5),
            full<Single>({1, values}, 8),
            [](const Tensor<Single>& x) { return x; }};
  }
};

/// How samples differ from the exact posterior, averaged over measurements.
struct Bias {
  double weights = 0;  ///< The total variation between the modes' shares.
  double width = 0;    ///< The samples' spread around their modes, relative to the exact one.
  double shift = 0;    ///< The distance between the means, relative to the exact spread.

  Bias(const sampling::Sampler auto& sampler, const Task& task, Index measurements, Index count) {
    for (Index i = 0; i < measurements; ++i) {
      const Image y = measurement(task, Key(i));
      add(sampler.sample(y, count, Key(i).fold("samples")), posterior(task, y),
          1 / static_cast<double>(measurements));
    }
  }

 private:
  void add(const Images& samples, const GaussianMixture& exact, double share) {
    const double each = 1 / static_cast<double>(extent(samples, 0));
    std::vector<double> missing = exact.weights(), offset = exact.mean();
    double squares = 0, within = 0, total = 0;
    for (const float* x = samples.data(); x < samples.data() + samples.size(); x += values) {
      std::array<double, components> distances{};
      for (Index j = 0; j < values; ++j) {
        offset[j] -= each * x[j];
        for (Index m = 0; m < components; ++m) distances[m] += std::pow(x[j] - exact.means()(m, j), 2);
      }
      const Index mode = std::ranges::min_element(distances) - distances.begin();
      missing[mode] -= each, squares += each * distances[mode];
    }
    for (Index j = 0; j < values; ++j) {
      total += exact.covariance()(j, j);
      for (Index m = 0; m < components; ++m) within += exact.weights()[m] * exact.covariances()(m, j, j);
    }
    for (const double gap : missing) weights += share * std::abs(gap) / 2;
    width += share * std::sqrt(squares / within);
    shift += share * std::sqrt(density::detail::dot(offset.data(), offset.data(), values) / total);
  }
};

}  // namespace world
