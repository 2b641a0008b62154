#pragma once

#include <array>
#include <string_view>

#include "ppde/nn/edsr.hpp"
#include "ppde/nn/large.hpp"
#include "ppde/nn/resnet.hpp"
#include "ppde/posterior/presets/common.hpp"

namespace ppde {

/// The networks, rates and steps of the paper's Table S2, with the batches of its authors' runs.
struct PaperPreset {
  static constexpr const char* name = "paper";

  struct Row {
    struct Stage {
      const nn::Size* size;
      double rate;
      Index steps, batch;
    };
    std::string_view name;
    Stage restorer, directions, density;
    double pixel_scale;  ///< Networks see (x − 0.5) / this, for pixels in 0 … 1.
    double variance_weight = 1;
  };

  static std::array<Row, 7> rows() {
    using namespace nn;
    static const Size after_edsr_unet = after_edsr(unet_l_size),
                      after_edsr_encoder = after_edsr(encoder_l_size);
    // clang-format off
    return {{
      {"mnist-inpainting", {&unet_s_size, 1e-4, 3'510, 256}, {&unet_s_size, 1e-4, 5'000, 128}, {&resnet_s_size, 1e-4, 36'504, 256}, 0.2},
      {"mnist-denoising", {&unet_s_size, 1e-3, 57'330, 256}, {&unet_s_size, 1e-4, 408'000, 128}, {&resnet_s_size, 1e-3, 1'026'558, 256}, 0.2},
      {"celeba-inpainting", {&unet_l_size, 1e-4, 7'555, 16}, {&unet_l_size, 1e-5, 22'500, 16}, {&encoder_l_size, 1e-4, 94'000, 32}, 0.5},
      {"celeba-colorization", {&unet_l_size, 3e-5, 9'066, 16}, {&unet_l_size, 3e-5, 38'500, 16}, {&encoder_l_size, 1e-4, 44'500, 32}, 0.5},
      {"celeba-upscaling", {&edsr_size, 1e-4, 287'651, 64}, {&after_edsr_unet, 1e-5, 113'500, 16}, {&after_edsr_encoder, 1e-4, 203'250, 8}, 0.5},
      {"imagenet-colorization", {&unet_m_size, 3e-4, 187'200, 16}, {&unet_m_size, 1e-5, 37'600, 32}, {&encoder_l_size, 1e-4, 102'500, 32}, 0.2, 0.1},
      // The paper's restorer is pretrained here. Its stand-in, and the batches, are the row above's.
      {"biological", {&unet_m_size, 3e-4, 187'200, 16}, {&unet_m_size, 1e-4, 81'100, 32}, {&encoder_l_size, 1e-4, 402'800, 32}, 0.2},
    }};
    // clang-format on
  }

  static Recipe plan(Workload& work) {
    if (work.row.empty()) work.row = nearest_row(work.problem);
    const auto table = rows();
    const auto row = std::ranges::find(table, work.row, &Row::name);
    require(row != table.end(), "Table S2 has no row \"", work.row, '"');
    const Geometry& geometry = work.problem.geometry;
    if (work.survey.low >= 0 && work.survey.high <= 1 && work.survey.deviation > 0.05) {
      work.problem.image_units = {0.5, row->pixel_scale};
      if (geometry.same_units) work.problem.measurement_units = work.problem.image_units;
    }
    const auto stage = [&](const Row::Stage& given, double time_share) {
      return StageRecipe{*given.size,
                         {.steps = given.steps,
                          .batch = given.batch,
                          .schedule = {given.rate},
                          .time_share = time_share,
                          .checks = 20,
                          .patience = 20,
                          .slice = detail::slice_for(work)}};
    };
    const bool small = row->density.size == &nn::resnet_s_size;
    Recipe recipe = detail::with_splits(work, work.time_limit ? (small ? 256 : 16) : 2000);
    recipe.restorer = stage(row->restorer, 0.25), recipe.directions = stage(row->directions, 0.33);
    recipe.density = stage(row->density, 0.85);
    recipe.restorer.plan.schedule.halve_every = 5000;
    recipe.head.kind = "mcd", recipe.head.features = small ? 256 : 512;
    recipe.direction_count = std::min<Index>(5, geometry.rank());
    recipe.variance_ramp_steps = 500, recipe.variance_weight = row->variance_weight;
    recipe.adds_measurement = geometry.same_units;
    return recipe;
  }

 private:
  static const char* nearest_row(const Problem& problem) {
    const Geometry& geometry = problem.geometry;
    if (geometry.height * geometry.width <= Index{32} * 32)
      return problem.task.at("name") == "denoise" ? "mnist-denoising" : "mnist-inpainting";
    if (geometry.factor > 1) return "celeba-upscaling";
    if (!geometry.hole.empty()) return "celeba-inpainting";
    if (geometry.grey_is_known) return problem.patch > 0 ? "imagenet-colorization" : "celeba-colorization";
    return "biological";
  }
};

}  // namespace ppde
