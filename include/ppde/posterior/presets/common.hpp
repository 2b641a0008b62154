#pragma once

#include <algorithm>

#include "ppde/posterior/recipe.hpp"

namespace ppde::detail {

/// Below this many examples, networks memorise them within seconds.
inline constexpr Index few_examples = 10'000;

inline Recipe with_splits(const Workload& work, Index most_for_validation) {
  Recipe recipe;
  recipe.most_validation_examples = most_for_validation;
  recipe.validation_images = std::clamp<Index>(work.images / 12, 1, most_for_validation);
  // A contour's coverage is only as sure as the number of files behind it, however many patches they hold.
  recipe.calibration_images =
      std::clamp<Index>(std::max(work.images / 10, std::min<Index>(work.images / 5, 800)), 1, 4000);
  // Patches that roam are new at every step.
  recipe.reserved_images =
      work.examples < few_examples && work.problem.patch == 0 && work.images >= 8 ? work.images / 4 : 0;
  recipe.head.dims = recipe.direction_count = work.problem.dims;
  return recipe;
}

/// How many examples a convolutional network takes in one pass: few enough to stay near the processor.
inline Index slice_for(Index working_set, Index pixels) {
  return std::max<Index>(1, 2 * working_set / pixels);
}

inline Index slice_for(const Workload& work, Index fold = 1) {
  const Geometry& geometry = work.problem.geometry;
  return slice_for(work.working_set, ceil_div(geometry.height * geometry.width, fold * fold));
}

}  // namespace ppde::detail
