#include <iostream>

#include "ppde/flow.hpp"
#include "ppde/io.hpp"
#include "study.hpp"

namespace baselines {
namespace {

Images part_of(const Images& images, Index first, Index count) {
  auto part = make_array<Images>(count, extent(images, 1), extent(images, 2), extent(images, 3));
  std::copy_n(&images(first, 0, 0, 0), part.size(), part.data());
  return part;
}

template <class Model>
Model kept(const Path& path, const std::function<Model(const train::Supervision&)>& train) {
  if (std::filesystem::exists(path)) return Model::load(path);
  std::cerr << "Training " << path.string() << ", which takes minutes.\n";
  std::filesystem::create_directories(path.parent_path());
  const Model model = train({.observer = [](const train::Progress& now) {
    if (now.validation)
      std::cerr << "  " << now.stage << ", step " << now.step << ": held-out loss " << *now.validation
                << '\n';
  }});
  model.save(path);
  return model;
}

NamedSampler named(const char* key, const char* title, const sampling::Sampler auto& sampler) {
  return {key, title,
          [sampler](const Image& y, Index count, Key draws) { return sampler.sample(y, count, draws); }};
}

}  // namespace

Models prepare(const Options& options) {
  const Images all = io::read_images(options.folder, io::Split::train).pixels;
  const Index held_out = extent(all, 0) / 30;
  require(held_out >= 2, options.folder, " has only ", extent(all, 0),
          " training images: give MNIST's folder");
  const Images learning = part_of(all, 0, extent(all, 0) - held_out);
  const Task task = options.task == "inpaint" ? Task{Inpaint::rectangle(all, 0, 0, 20, 28)}
                                              : Task{Denoise{.sigma = 1, .clip = {{0, 1}}}};
  const auto file = [&](const std::string& name) { return Path(options.models) / (name + ".safetensors"); };
  const auto wants = [&](const char* key) { return std::ranges::count(options.samplers, key) > 0; };

  Models models{options.validation ? part_of(all, extent(learning, 0), held_out)
                                   : io::read_images(options.folder, io::Split::test).pixels,
                task,
                kept<FastModel<B>>(file("ppde-" + options.task), [&](const train::Supervision& supervision) {
                  return FastModel<B>::train(learning, task, {.supervision = supervision});
                })};
  if (wants("ebm")) {
    using Energy = sampling::ImageEnergy<B>;
    models.energy = kept<Energy>(file("energy-" + options.task), [&](const train::Supervision& supervision) {
      return Energy::train(learning, task, {.supervision = supervision});
    });
    models.samplers.push_back(named(
        "ebm", "EBM",
        sampling::AnnealedLangevin<B, Energy>(*models.energy, {options.settings.at("ebm").at("steps")})));
  }
  if (!wants("dps") && !wants("ddnm")) return models;

  using Denoiser = flow::DenseDenoiser<B>;
  const sampling::Prior<B> prior =
      !options.flow.empty()
          ? sampling::prior_of(flow::ImageFlow<B>::load(options.flow))
          : sampling::prior_of(kept<Denoiser>(file("denoiser"), [&](const train::Supervision& supervision) {
              return Denoiser::train(learning, {.supervision = supervision});
            }));
  if (wants("dps")) {
    const Json& set = options.settings.at("dps");
    models.samplers.push_back(
        named("dps", "DPS", sampling::Dps<B>(prior, task, {set.at("steps"), set.at("guidance")})));
  }
  if (wants("ddnm")) {
    const Json& set = options.settings.at("ddnm");
    models.samplers.push_back(named(
        "ddnm", "DDNM", sampling::Ddnm<B>(prior, task, {set.at("steps"), set.at("eta"), set.at("repeats")})));
  }
  return models;
}

}  // namespace baselines
