#include <ctime>
#include <iomanip>
#include <iostream>
#include <map>
#include <numbers>

#include "study.hpp"

namespace baselines {
namespace {

double processor_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double squared_distance(const Image& a, const Image& b) {
  double total = 0;
  for (std::size_t i = 0; i < a.size(); ++i) total += std::pow(a.data()[i] - b.data()[i], 2);
  return total;
}

/// One method's figures, with an entry for each digit.
struct Tally {
  std::map<std::string, std::vector<double>> figures;
  std::map<std::pair<double, double>, double> kernel_totals;

  void add(const std::string& name, double value) { figures[name].push_back(value); }

  void add_subspace(const std::string& prefix, const Posterior& posterior, const Image& truth) {
    add(prefix + "squared_error", squared_distance(truth, posterior.x0()));
    add(prefix + "residual", squared_distance(truth, posterior.restore(posterior.project(truth))));
  }

  Json summary() const {
    Json json;
    for (const auto& [name, values] : figures) {
      const auto count = static_cast<double>(values.size());
      double mean = 0, squares = 0;
      for (const double value : values) mean += value / count;
      for (const double value : values) squares += (value - mean) * (value - mean);
      json[name] = mean, json[name + "_stderr"] = std::sqrt(squares / count / (count - 1));
    }
    if (kernel_totals.empty()) return json;
    const auto& [kernel, total] =
        *std::ranges::min_element(kernel_totals, {}, [](const auto& entry) { return entry.second; });
    json["best_kernel"] = {{"factor", kernel.first},
                           {"floor", kernel.second},
                           {"nll", total / static_cast<double>(figures.at("nll").size())}};
    return json;
  }
};

/// From a Posterior or a Kde, and not from a grid, so it is finite however far out the point lies.
double nll_at(const auto& estimate, const density::Point& v) {
  auto point = make_array<Points>(1, v.size());
  std::ranges::copy(v, point.data());
  return -estimate.log_density(point)(0);
}

double gaussian_nll(const Posterior& posterior, const density::Point& v, double scale) {
  double nll = 0;
  for (Index k = 0; k < posterior.dims(); ++k) {
    const double sigma = scale * posterior.sigma()[k];
    nll += std::pow(v[k] / sigma, 2) / 2 + std::log(sigma * std::sqrt(2 * std::numbers::pi));
  }
  return nll;
}

/// The root mean square of what the samples leave unexplained, over the measured values.
double misfit(const Task& task, const Images& samples, const Image& y) {
  const auto observation = sampling::Observation<B>::of(task, shape_of(y));
  const Tensor<B> residual = observation.residual(as_tensor<B>(samples), as_tensor<B>(y));
  return std::sqrt(mean_value(residual * residual) /
                   mean_value(observation.adjoint(full<B>(shape_of(y), 1))));
}

struct Case {
  Image truth, y;
  Posterior ours;
};

void score(const NamedSampler& sampler, const Case& digit, const Models& models, const Options& options,
           Key key, Tally& tally) {
  const Kernel kernel = Kernel::of(options.settings.at(sampler.key));
  // The time is that of the paper's baseline: the samples, their principal plane, and a density on a grid.
  const double before = processor_seconds();
  const Images samples = sampler.sample(digit.y, options.samples, key);
  const sampling::Plane plane = sampling::principal_plane<B>(samples);
  const Posterior own =
      sampling::kde_posterior(digit.y, samples, plane, kernel.on(sampling::coordinates(samples, plane)));
  tally.add("seconds", processor_seconds() - before);
  tally.add("own_nll", nll_at(own, own.project(digit.truth)));
  tally.add_subspace("own_", own, digit.truth);
  tally.add("misfit", misfit(models.task, samples, digit.y));

  const Points points = sampling::coordinates(samples, plane_of(digit.ours));
  const density::Point v = digit.ours.project(digit.truth);
  const double nll = nll_at(density::Kde(points, kernel.on(points)), v);
  tally.add("nll", nll);
  tally.add("nll_above_ppde", nll - nll_at(digit.ours, v));
  tally.add("default_kernel_nll", nll_at(density::Kde(points), v));
  if (!options.validation) return;
  for (const double factor : {0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1., 1.3})
    for (const double floor : {0., 0.2, 0.35, 0.5, 0.7, 1., 1.4})
      tally.kernel_totals[{factor, floor}] +=
          nll_at(density::Kde(points, Kernel{factor, floor}.on(points)), v);
}

}  // namespace

Json compare(const Models& models, const Options& options, double deadline) {
  // Waiting threads spin, which would count as processor time.
  cpu::set_threads(1);
  const Key key(options.seed);
  std::vector<Index> order = train::first_indices(extent(models.digits, 0));
  train::shuffle(order, key.fold("digits"));
  require(options.images <= std::ssize(order), "there are only ", order.size(),
          " digits to score: ask for fewer");
  if (options.images > 0) order.resize(options.images);

  std::map<std::string, Tally> tallies;
  std::vector<Image> measurements;
  const double began = now_seconds();
  for (const Index index : order) {
    const Image truth = image_at(models.digits, index),
                y = models.ppde.measure(truth, key.fold("noise").fold(index));
    const Case digit{truth, y, models.ppde.posterior(y)};
    const density::Point v = digit.ours.project(truth);
    Tally& ours = tallies["ppde"];
    ours.add("nll", nll_at(digit.ours, v));
    ours.add("gaussian_nll", gaussian_nll(digit.ours, v, 1));
    ours.add("rescaled_gaussian_nll", gaussian_nll(digit.ours, v, digit.ours.calibration().sigma_scale));
    // What a KDE loses even when its samples come from the density that it is compared with.
    ours.add("resampled_nll", nll_at(density::Kde(digit.ours.sample(options.samples, key.fold(index))), v));
    ours.add_subspace("", digit.ours, truth);
    for (const NamedSampler& sampler : models.samplers)
      score(sampler, digit, models, options, key.fold(sampler.key).fold(index), tallies[sampler.key]);

    measurements.push_back(y);
    if (measurements.size() % 25 == 0) std::cerr << "Scored " << measurements.size() << " digits.\n";
    const double spent = now_seconds() - began,
                 reserve = 2 * spent / static_cast<double>(measurements.size()) + 0.02 * spent;
    if (options.images == 0 && measurements.size() >= 2 && now_seconds() + reserve > deadline) break;
  }
  // In a row, so that PPDE's weights are in the cache as a sampler's are over its steps.
  for (const Image& y : measurements) {
    const double before = processor_seconds();
    const Posterior posterior = models.ppde.posterior(y);
    tallies["ppde"].add("seconds", processor_seconds() - before);
  }

  Json results{{"task", options.task},
               {"images", measurements.size()},
               {"samples", options.samples},
               {"ppde", tallies["ppde"].summary()}};
  for (const NamedSampler& sampler : models.samplers) {
    Json& row = results[sampler.key] = tallies[sampler.key].summary();
    row["settings"] = options.settings.at(sampler.key);
    row["times_slower"] = row.at("seconds").get<double>() / results["ppde"].at("seconds").get<double>();
  }
  return results;
}

void print_table(const Json& results) {
  const auto estimate = [](const Json& row, const std::string& name) {
    return text(std::fixed, std::setprecision(2), row.at(name).get<double>(), " ± ",
                row.at(name + "_stderr").get<double>());
  };
  const auto seconds = [](const Json& row) {
    return text(std::setprecision(3), row.at("seconds").get<double>());
  };
  const Json& ours = results.at("ppde");
  std::cout << results.at("images") << " digits, " << results.at("samples") << " samples each\n"
            << "          NLL           on its own plane   processor seconds an image\n"
            << "gaussian  " << estimate(ours, "gaussian_nll") << '\n'
            << "ppde      " << estimate(ours, "nll") << std::string(22, ' ') << seconds(ours) << '\n';
  for (const char* key : {"ebm", "dps", "ddnm"}) {
    if (!results.contains(key)) continue;
    const Json& row = results[key];
    std::cout << text(std::left, std::setw(10), key, estimate(row, "nll"), "   ", estimate(row, "own_nll"),
                      std::string(8, ' '), seconds(row), " (",
                      std::lround(row.at("times_slower").get<double>()), " times PPDE's)",
                      row.contains("best_kernel") ? "  best kernel " + row["best_kernel"].dump() : "", '\n');
  }
}

}  // namespace baselines
