#pragma once

#include <map>
#include <string>
#include <vector>

#include "ppde/posterior/calibration.hpp"
#include "ppde/posterior/recipe.hpp"

namespace ppde {

using History = std::map<std::string, std::vector<train::Check>>;

/// Everything about a trained model but its weights.
struct ModelConfig {
  std::string preset;
  Problem problem;
  Recipe recipe;
  double reach = 1;  ///< The largest measured value in training, in the networks' units.
  /// The head sees v / spread, in the networks' units, and divided by σ too if the recipe standardises.
  double spread = 1;
  double typical_sigma = 1;
  Json origin{};  ///< The "data" fingerprint and the "seed", which decide what training held out.
  Json notes = Json::object();  ///< The caller's own, from `TrainOptions`.
  Calibration calibration{};
  History history{};
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelConfig, preset, problem, recipe, reach, spread, typical_sigma, origin,
                                   notes, calibration, history)

}  // namespace ppde
