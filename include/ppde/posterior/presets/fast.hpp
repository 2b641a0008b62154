#pragma once

#include <bit>
#include <cmath>

#include "ppde/posterior/presets/common.hpp"

namespace ppde {

/// Whatever reaches good quality soonest, for the size of the images, their number and the time limit.
struct FastPreset {
  static constexpr const char* name = "fast";

  static Recipe plan(Workload& work) {
    const Geometry& geometry = work.problem.geometry;
    const bool drowned = work.problem.task.at("name") == "denoise" &&
                         work.problem.task.value("sigma", 0.) >= work.survey.deviation;
    // A dense network is narrower than all but the tiniest images, so it cannot pass detail through. That
    // costs nothing where the measurement has none: in a hole, or under noise as strong as the signal.
    const bool dense = geometry.image().size() <= (drowned || !geometry.hole.empty() ? 1600 : 256);
    Recipe recipe = detail::with_splits(work, dense ? 2000 : 256);
    recipe.head = {.dims = work.problem.dims,
                   .features = 128,
                   .width = 32,
                   .depth = 2,
                   .components = 16,
                   .proposals = 15};
    recipe.adds_measurement = geometry.constrains() || (geometry.same_units && !(dense && drowned));
    recipe.standardizes = true;
    dense ? plan_dense(work, recipe) : plan_convolutional(work, recipe);
    // On few images the density is at its best early, and only briefly.
    if (work.examples < detail::few_examples) recipe.density.plan.checks = 80, recipe.density.plan.patience = 30;
    return recipe;
  }

 private:
  static train::Plan stage(double examples, Index batch, double rate, double weight_decay,
                           double time_share) {
    return {.steps = std::max<Index>(400, std::llround(examples) / batch),
            .batch = batch,
            .schedule = {.rate = rate, .warm_up = 0.04, .cool_down = 0.7},
            .weight_decay = weight_decay,
            .time_share = time_share,
            .checks = 16,
            .patience = 8};
  }

  static void plan_dense(const Workload& work, Recipe& recipe) {
    const Geometry& geometry = work.problem.geometry;
    const auto ends = static_cast<double>(std::ssize(geometry.measured_planes().live()) + geometry.rank());
    const auto images = static_cast<double>(work.examples);
    // How many examples the restorer sees at a given width, if it gets a quarter of the time on two cores.
    const auto affordable = [&](Index width) {
      constexpr double flops_per_second = 1.2e11;
      const double weights = static_cast<double>(width) * (ends + 2 * static_cast<double>(width));
      return work.time_limit.value_or(60) / 4 * flops_per_second / (6 * weights);
    };
    Index width = std::clamp<Index>(round_up(geometry.image().size(), 128), 128, 512);
    while (width > 128 && affordable(width) < (width > 256 ? 1e6 : 2e5)) width -= 128;

    // Fresh noise makes each epoch new; otherwise a network begins to memorise after a dozen.
    const double fresh_epochs = work.problem.task.at("name") == "denoise" ? 100 : 12;
    const double most = 4 * fresh_epochs * images, planned = std::min(most, affordable(width));
    const double dropout = planned > 1.5 * fresh_epochs * images ? 0.1 : 0;
    const double examples = work.time_limit ? most : planned,
                 rate = 0.75 / static_cast<double>(std::max<Index>(width, 256));
    const Index batch = std::clamp<Index>(work.examples / 16, 16, 128);
    const nn::Size size{.width = width, .depth = 3, .dropout = dropout, .design = "dense"};
    recipe.restorer = {size, stage(examples, batch, rate, 0.05, 0.27)};
    recipe.directions = {size, stage(examples, batch, rate, 0.05, 0.6)};
    recipe.density = {{.width = 128, .depth = 2, .design = "dense"},
                      stage(std::min(examples / 2, 0.7 * fresh_epochs * images), batch, 3e-3, 0.1, 0.85)};
  }

  static void plan_convolutional(const Workload& work, Recipe& recipe) {
    const Geometry& geometry = work.problem.geometry;
    const auto pixels = static_cast<double>(geometry.height * geometry.width);
    // How many examples a stage sees at a given width, if it gets a third of the time on two cores.
    const auto affordable = [&](Index width) {
      constexpr double seconds_per_pixel_at_32 = 3e-6;
      return work.time_limit.value_or(300) / 3 /
             (pixels * seconds_per_pixel_at_32 * std::pow(static_cast<double>(width) / 32, 1.5));
    };
    Index width = 32;
    while (width > 16 && affordable(width) < 40'000) width -= 8;
    const Index shorter = std::min(geometry.height, geometry.width);
    const Index depth = std::clamp<Index>(std::bit_width(static_cast<std::size_t>(shorter)) - 3, 1, 5);
    const Index batch =
        16;
    const double epochs = 60 * static_cast<double>(work.examples),
                 examples = work.time_limit ? epochs : std::min(epochs, affordable(width));
    const nn::Size size{.width = 32, .depth = depth, .fold = 2, .design = "lean"};
    recipe.restorer = {size, stage(examples, batch, 2e-3, 0.05, 0.3)};
    recipe.directions = {size, stage(examples, batch, 2e-3, 0.05, 0.58)};
    recipe.density = {{.width = 16, .depth = depth + 1, .dropout = 0.1, .fold = 2, .design = "resnet"},
                      stage(examples / 2, 2 * batch, 1e-3, 0.1, 0.88)};
  }
};

}  // namespace ppde
