#pragma once

#include <functional>
#include <optional>

#include "ppde/posterior/recipe.hpp"
#include "ppde/train/session.hpp"

namespace ppde {

struct TrainOptions {
  Index dims = 2;
  /// In seconds, for the whole training. Without it the same seed and thread count give the same weights.
  std::optional<double> time_limit{};
  std::uint64_t seed = 0;
  /// Changes the preset's plan before training starts.
  std::function<void(Recipe&)> adjust{};
  train::Supervision supervision{};
  /// The row of Table S2 that the paper preset follows; by default the nearest.
  std::string row{};
  /// A model of the same data, task and seed whose subspace is kept, so that only the density is trained.
  Path subspace_from{};
  /// Stored with the model. The command notes here how it read the files.
  Json notes = Json::object();
};

}  // namespace ppde
