#pragma once

#include "ppde/ppde.hpp"
#include "support/tensors.hpp"

using Fast = ppde::FastModel<Single>;

/// Images that are a fixed pattern or its negative, with a little noise: a hole has two separate answers,
/// since the top row, which is noise alone, does not tell them apart.
inline ppde::Images two_patterns(ppde::Index count, ppde::Index channels, ppde::Index height,
                                 ppde::Index width, std::uint64_t seed = 0) {
  auto images = ppde::make_array<ppde::Images>(count, channels, height, width);
  const ppde::Index size = channels * height * width;
  for (ppde::Index i = 0; i < count * size; ++i) {
    const double sign = ppde::Key(seed).fold(1).below(2, i / size) == 0 ? 1 : -1;
    const double pattern = i / width % height == 0 ? 0 : ppde::Key(7).uniform(i % size) - 0.5;
    images.data()[i] = static_cast<float>(0.5 + 0.6 * sign * pattern + 0.03 * ppde::Key(seed).normal(i));
  }
  return images;
}

inline ppde::Inpaint all_but_the_top_row(const ppde::Images& images) {
  return ppde::Inpaint::rectangle(images, 1, 0, ppde::extent(images, 2) - 1, ppde::extent(images, 3));
}

/// Small networks and few steps.
inline ppde::TrainOptions brief(ppde::Index steps, ppde::Index dims = 2) {
  return {.dims = dims, .adjust = [steps](ppde::Recipe& recipe) {
            for (ppde::StageRecipe* stage : {&recipe.restorer, &recipe.directions, &recipe.density}) {
              stage->size.width = stage->size.design == "dense" ? 32 : 8, stage->size.depth = 2,
              stage->size.blocks = 1;
              stage->plan.steps = steps, stage->plan.checks = 2,
              stage->plan.batch = std::min<ppde::Index>(stage->plan.batch, 64);
            }
            recipe.head.features = recipe.head.width = 16, recipe.head.depth = 2, recipe.head.components = 4;
          }};
}

inline void check_orthonormal(const ppde::Images& directions) {
  const auto w = ppde::as_tensor<Double>(directions).flattened();
  const ppde::Index count = w.extent(0);
  const auto gram = matmul(w, transpose(w)).to_vector();
  for (ppde::Index i = 0; i < count * count; ++i)
    CHECK_THAT(gram[i], WithinAbs(i % (count + 1) == 0 ? 1 : 0, 1e-5));
}

inline std::string bytes_of(const ppde::Path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}
