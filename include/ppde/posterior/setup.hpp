#pragma once

#include "ppde/posterior/dataset.hpp"
#include "ppde/posterior/migration.hpp"
#include "ppde/posterior/train_options.hpp"

namespace ppde {

/// All that is decided before a training's first step.
struct Setup {
  ModelConfig config;
  train::Session session;
  std::optional<Archive> donor;

  [[gnu::cold]] static Setup of(const std::string& preset, Recipe (*plan)(Workload&), Workload work,
                                const Corpus& corpus, const TrainOptions& options) {
    std::optional<Archive> stored = options.supervision.stored(), donor;
    if (stored) migration::upgrade_checkpoint(*stored);
    // A training goes on with the plan that it began with, even if this release would plan otherwise.
    Json planned = stored ? stored->description.value("planned", Json()) : Json();
    const bool goes_on = !planned.is_null() && stored->description.at("identity").at("preset") == preset;
    work.row = goes_on && options.row.empty() ? planned.at("row").get<std::string>() : options.row;
    Recipe recipe = plan(work);
    if (goes_on) planned.at("recipe").get_to(recipe);
    planned = {{"recipe", recipe}, {"row", work.row}};

    const Json origin{{"data", corpus.fingerprint()}, {"seed", options.seed}};
    if (!options.subspace_from.empty()) {
      const ModelConfig given = migration::config_of(donor.emplace(Archive::load(options.subspace_from)));
      // Another split would calibrate on images that the subspace has learned from.
      require(given.preset == preset && given.origin == origin && Json(given.problem) == Json(work.problem),
              options.subspace_from,
              " was not trained with this data, task, preset, seed and number of dimensions: repeat those, "
              "or train a subspace afresh");
      recipe.take_subspace(given.recipe);
    }
    const auto split = [&] {
      return std::array{recipe.validation_images, recipe.calibration_images, recipe.reserved_images};
    };
    const auto planned_split = split();
    if (options.adjust) options.adjust(recipe);
    require(!donor || split() == planned_split,
            "a subspace from another model comes with its split: leave the numbers of held-out images as "
            "they are");
    const Json identity{{"data", corpus.fingerprint()},
                        {"preset", preset},
                        {"task", work.problem.task},
                        {"geometry", work.problem.geometry},
                        {"patch", work.problem.patch},
                        {"dims", options.dims},
                        {"row", options.row},
                        {"recipe", recipe},
                        {"subspace", donor ? Json(checksum(donor->description.dump())) : Json()}};
    train::Session session(options.seed, options.time_limit, options.supervision, identity,
                           std::move(stored));
    require(goes_on || session.seconds_left() > 0, "reading the data took ", std::ceil(session.seconds()),
            " s, which leaves nothing of the time limit: raise it");
    session.state().description["planned"] = planned;
    const ModelConfig config{.preset = preset,
                             .problem = work.problem,
                             .recipe = recipe,
                             .reach = corpus.measurement_survey().reach(work.problem.measurement_units),
                             .origin = origin,
                             .notes = options.notes};
    return {config, std::move(session), std::move(donor)};
  }
};

template <Backend B>
Workload workload_of(const Dataset<B>& data, const TrainOptions& options) {
  const Corpus& corpus = data.corpus();
  const Sources& sources = corpus.sources();
  return {
      .problem = {data.task(), data.geometry(), corpus.survey().units(), corpus.measurement_survey().units(),
                  options.dims, corpus.direction_size(), sources.patch},
      .images = corpus.tiling().groups(),
      .examples = data.size(),
      .survey = corpus.survey(),
      .time_limit = options.time_limit,
      .working_set = B::working_set};
}

}  // namespace ppde
