#pragma once

#include <optional>
#include <vector>

#include "command.hpp"
#include "ppde/io.hpp"
#include "ppde/posterior/dataset.hpp"

namespace command {

/// The options that describe a degradation, and their defaults for given images.
class TaskOptions {
 public:
  std::string name;

  void add_to(CLI::App& app) {
    app.add_option("--task", name, "What the measurements lack")
        ->required()
        ->check(CLI::IsMember({"inpaint", "denoise", "colorize", "upscale", "paired"}));
    const auto only_for = [&](const char* task, CLI::Option* option) {
      owners_.emplace_back(task, option->group("Options of one task"));
      return option;
    };
    for (const char* option : {"--inputs", "--input-channels"})
      owners_.emplace_back("paired", app.get_option(option));
    auto* hole =
        only_for("inpaint", app.add_option("--hole", hole_,
                                           "inpaint: TOP,LEFT,HEIGHT,WIDTH in pixels. Default: the top 20 "
                                           "rows of 28×28 images, else a band across a face's eyes"));
    hole->delimiter(',')->expected(4);
    only_for("inpaint", app.add_option("--mask", mask_, "inpaint: an image that is bright in the hole"))
        ->excludes(hole);
    only_for(
        "denoise",
        app.add_option("--noise", noise_,
                       "denoise: the Gaussian standard deviation, in the units of `ppde inspect`. Default: "
                       "the whole range, clipped, for 28×28 images, else half the images' deviation"));
    only_for("denoise", app.add_option("--gain", gain_,
                                       "denoise: adds a variance of GAIN × value, as photon noise does"));
    only_for("denoise", app.add_option("--clip", clip_, "denoise: LOW,HIGH to clip the noisy values to"))
        ->delimiter(',')
        ->expected(2);
    only_for("upscale", app.add_option("--factor", factor_, "upscale: of the bicubic reduction"))
        ->check(CLI::Range(2, 32))
        ->capture_default_str();
  }

  void validate(bool has_measurements) const {
    for (const auto& [task, option] : owners_)
      if (task != name && option->count() > 0)
        throw UsageError(text(option->get_name(), " belongs to --task ", task, ", not to ", name));
    if (name == "paired" && !has_measurements)
      throw UsageError(
          "--task paired needs --inputs, the measurements of the clean images, or --input-channels");
  }

  /// What a patch's side must be a multiple of.
  Index factor(const Sources& sources) const { return name == "upscale" ? factor_ : sources.factor(); }

  /// Says on standard error what it chose.
  Task task_for(const Corpus& corpus) const {
    if (name == "inpaint") return {inpaint(corpus.geometry())};
    if (name == "denoise") return {denoise(corpus)};
    if (name == "colorize") return {Colorize{}};
    return {Upscale{factor_}};
  }

 private:
  static bool digit_sized(const Geometry& images) { return images.height == 28 && images.width == 28; }

  Inpaint inpaint(const Geometry& images) const {
    if (!mask_.empty()) {
      Inpaint task{io::read_mask(mask_)};
      std::cerr << "The hole is the mask's " << std::ranges::count(task.hole.storage(), true)
                << " bright pixels, of " << task.hole.size() << ".\n";
      return task;
    }
    const Index rows = images.height, cols = images.width;
    // The paper's mask over the eyes of a 256×256 face, scaled.
    const std::vector<Index> eyes{rows * 80 / 256, cols * 40 / 256, ceil_div(rows * 70, 256),
                                  ceil_div(cols * 175, 256)};
    const std::vector<Index> hole = !hole_.empty()        ? hole_
                                    : digit_sized(images) ? std::vector<Index>{0, 0, 20, 28}
                                                          : eyes;
    Inpaint task = Inpaint::rectangle(images, hole[0], hole[1], hole[2], hole[3]);
    std::cerr << text("The hole is rows ", hole[0], " to ", hole[0] + hole[2] - 1, ", columns ", hole[1],
                      " to ", hole[1] + hole[3] - 1, ".\n");
    return task;
  }

  Denoise denoise(const Corpus& corpus) const {
    const Geometry& images = corpus.geometry();
    Denoise task{noise_.value_or(0), gain_};
    if (!noise_ && gain_ == 0) {
      const Survey& survey = corpus.survey();
      task.sigma = digit_sized(images) ? survey.high - survey.low : survey.deviation / 2;
      if (digit_sized(images)) task.clip = {survey.low, survey.high};
    }
    if (!clip_.empty()) task.clip = {clip_[0], clip_[1]};
    std::cerr << text(
        "The noise has a standard deviation of ", task.sigma, gain_ > 0 ? text(" and a gain of ", gain_) : "",
        task.clip ? text(", and is clipped to ", (*task.clip)[0], " … ", (*task.clip)[1]) : "", ".\n");
    return task;
  }

  std::vector<std::pair<std::string, CLI::Option*>> owners_;
  std::vector<Index> hole_;
  std::string mask_;
  std::optional<double> noise_;
  double gain_ = 0;
  std::vector<double> clip_;
  Index factor_ = 4;
};

}  // namespace command
