#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ppde/cpu.hpp"
#include "ppde/ppde.hpp"
#include "ppde/sampling.hpp"

namespace baselines {

using namespace ppde;
using B = Cpu<float>;

struct Options {
  std::string folder, task = "inpaint", models = "out/baselines/models", out = "out/baselines", flow;
  std::vector<std::string> samplers;
  Json settings;  ///< Of each sampler and its kernel.
  Index images = 0, samples = 100, digit = 0;
  double time_limit = 900;
  std::uint64_t seed = 0;
  bool validation = false;
};

struct NamedSampler {
  std::string key, title;
  std::function<Images(const Image& measurement, Index count, Key)> sample;
};

/// Everything that is trained, and the digits that none of it has seen.
struct Models {
  Images digits;
  Task task;
  FastModel<B> ppde;
  std::optional<sampling::ImageEnergy<B>> energy{};
  std::vector<NamedSampler> samplers{};
};

/// A kernel of covariance factor² × the samples' + floor² I. The floor saves a sampler that has collapsed.
struct Kernel {
  double factor, floor;

  density::KdeOptions on(const Points& v) const {
    auto covariance = density::Kde(v, {.factor = factor}).bandwidth();
    for (Index k = 0; k < extent(v, 1); ++k) covariance(k, k) += floor * floor;
    return {.bandwidth = covariance};
  }
  static Kernel of(const Json& settings) { return {settings.at("factor"), settings.at("floor")}; }
};

inline sampling::Plane plane_of(const Posterior& posterior) {
  return {posterior.x0(), posterior.directions()};
}

/// Loads the models, or trains and keeps those that are missing.
Models prepare(const Options& options);
/// Scores and times every method on the same digits, until there are enough or `deadline` is near.
Json compare(const Models& models, const Options& options, double deadline);
void print_table(const Json& results);
void draw_figures(const Models& models, const Options& options);

}  // namespace baselines
