#pragma once

#include <functional>
#include <optional>
#include <string>

#include "ppde/ppde.hpp"

namespace command {

/// A model of any preset on any backend, so that the subcommands are compiled once.
struct AnyModel {
  ppde::ModelConfig config;
  std::function<void(const ppde::Path&)> save;
  std::function<ppde::Image(const ppde::Image& clean, ppde::Key)> measure;
  std::function<ppde::Posterior(const ppde::Image& measurement, const ppde::density::GridOptions&,
                                const ppde::OwnSubspace&)>
      posterior;
  std::function<ppde::Evaluation(const ppde::Corpus&, const ppde::EvaluateOptions&)> evaluate;

  template <class Model>
  static AnyModel of(const Model& model) {
    return {model.config(), [model](const ppde::Path& path) { model.save(path); },
            [model](const ppde::Image& clean, ppde::Key key) { return model.measure(clean, key); },
            [model](const ppde::Image& y, const ppde::density::GridOptions& grid,
                    const ppde::OwnSubspace& own) { return model.posterior(y, grid, own); },
            [model](const ppde::Corpus& corpus, const ppde::EvaluateOptions& options) {
              return model.evaluate(corpus, options);
            }};
  }
};

struct TrainJob {
  std::string preset;

  std::optional<ppde::Task> task{};  ///< None for paired images.
  ppde::TrainOptions options{};
};

/// All that the command asks of a backend.
struct Engine {
  AnyModel (*load)(const ppde::Path&);
  AnyModel (*train)(const ppde::Corpus&, const TrainJob&);
  std::shared_ptr<const ppde::train::Ranks>
      device_ranks{};  ///< If the ranks' devices have a link of their own.

  template <ppde::Backend B>
  static Engine on() {
    return {[](const ppde::Path& path) {
              return ppde::with_model<B>(path, [](const auto& model) { return AnyModel::of(model); });
            },
            [](const ppde::Corpus& corpus, const TrainJob& job) {
              const auto data = job.task ? ppde::Dataset<B>(corpus, *job.task) : ppde::Dataset<B>(corpus);
              return job.preset == ppde::PaperPreset::name
                         ? AnyModel::of(ppde::PaperModel<B>::train(data, job.options))
                         : AnyModel::of(ppde::FastModel<B>::train(data, job.options));
            }};
  }
};

Engine engine(const std::string& backend, const ppde::train::Ranks& hosts = ppde::train::alone);

}  // namespace command
