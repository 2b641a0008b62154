#include <iomanip>

#include "command.hpp"
#include "engine.hpp"
#include "ppde/io.hpp"
#include "ppde/report.hpp"
#include "progress.hpp"
#include "source_options.hpp"

namespace command {
namespace {

using Among = Evaluation::Among;

OrderedJson evaluation_json(const Evaluation& e) {
  const auto by_contour = [](const auto& figure) {
    OrderedJson json;
    for (const double label : contour_labels) json[percent(label)] = figure(label);
    return json;
  };
  return {{"images", e.images()},
          {"squared_error", e.squared_error().mean},
          {"residual", e.residual().mean},
          {"explained", e.explained()},
          {"nll", e.nll().mean},
          {"nll_stderr", e.nll().standard_error},
          {"gaussian_nll", e.gaussian_nll().mean},
          {"rescaled_gaussian_nll", e.rescaled_gaussian_nll().mean},
          {"coverage", by_contour([&](double label) { return e.coverage(label).mean; })},
          {"coverage_stderr", by_contour([&](double label) { return e.coverage(label).standard_error; })},
          {"uncalibrated_coverage",
           by_contour([&](double label) { return e.uncalibrated_coverage(label).mean; })},
          {"least_uncertain_third_coverage",
           by_contour([&](double label) { return e.coverage(label, Among::least_uncertain_third).mean; })},
          {"most_uncertain_third_coverage",
           by_contour([&](double label) { return e.coverage(label, Among::most_uncertain_third).mean; })}};
}

void print_evaluation(const Evaluation& e) {
  const auto row = [](const char* name, Estimate value, const std::string& meaning) {
    std::cout << text(std::left, std::setw(15), name, std::right, std::setprecision(4), std::setw(10),
                      value.mean, " ± ", std::left, std::setprecision(2), std::setw(9), value.standard_error,
                      meaning, '\n');
  };
  std::cout << e.images() << " images\n";
  row("squared error", e.squared_error(), "of the restoration");
  row("residual", e.residual(),
      text("left outside the subspace, which holds ", percent(e.explained()), " % of the error"));
  row("NLL", e.nll(), "of the truth's coordinates; lower is better");
  row("Gaussian NLL", e.gaussian_nll(), "the same for NPPC's Gaussian");
  row("  rescaled", e.rescaled_gaussian_nll(), "with its width fitted on held-out images");
  std::cout << "\nTruths inside each contour, in %\ncontour     calibrated   uncalibrated  surest third  "
               "least sure third\n";
  for (const double label : contour_labels) {
    std::cout << std::setw(7) << percent(label) << ' ';
    for (const Estimate share :
         {e.coverage(label), e.uncalibrated_coverage(label), e.coverage(label, Among::least_uncertain_third),
          e.coverage(label, Among::most_uncertain_third)})
      std::cout << text(std::fixed, std::setprecision(1), std::setw(8), 100 * share.mean, " ± ",
                        100 * share.standard_error);
    std::cout << '\n';
  }
}

void draw_coverage(const Path& path, const Evaluation& e) {
  report::Curve after{"after calibration", {}, {}}, before{"before", {}, {}};
  for (int step = 1; step < 50; ++step) {
    const double label = step / 50.;
    after.x.push_back(label), after.y.push_back(e.coverage(label).mean);
    before.x.push_back(label), before.y.push_back(e.uncalibrated_coverage(label).mean);
  }
  report::write_coverage_curve(path, {after, before});
}

struct EvaluateCommand {
  std::string model_path, figure, backend;
  SourceOptions sources;
  EvaluateOptions options;
  bool json = false, overwrite = false;

  void run() {
    const AnyModel model = engine(backend).load(model_path);
    if (!figure.empty()) claim_output(figure, overwrite);
    const Problem& problem = model.config.problem;
    const auto notes = model.config.notes.get<FileNotes>();
    // A count lets a file hold just the picked channels, which it cannot if it must hold the inputs too.
    const bool shared = sources.inputs.empty() && notes.inputs_share_files;
    sources.channels = {notes.channels, shared ? 0 : problem.geometry.channels};
    sources.input_channels = {notes.input_channels, shared ? 0 : problem.geometry.measured_channels};
    if (sources.inputs.empty() && problem.task.at("name") == "paired" && !shared)
      throw UsageError("the model was trained on pairs: give the measurements with --inputs");
    Sources opened = sources.open(io::Split::test);
    opened.patch = problem.patch;
    const Corpus corpus(opened);

    ProgressBar bar;
    options.observer = bar.counter("evaluate", corpus.tiling().size());
    const Evaluation evaluation = model.evaluate(corpus, options);
    if (json)
      std::cout << json_text(evaluation_json(evaluation));
    else
      print_evaluation(evaluation);
    if (model.config.origin.contains("data") && model.config.origin.at("data") == corpus.fingerprint())
      std::cerr << "These are the images that the model was trained on, so the figures flatter it: evaluate "
                   "on others.\n";
    if (!figure.empty()) draw_coverage(figure, evaluation);
  }
};

}  // namespace

void add_evaluate(CLI::App& app) {
  const auto c = std::make_shared<EvaluateCommand>();
  CLI::App& sub = *app.add_subcommand(
      "evaluate", "Measure a model's error, likelihood and coverage on images that it has not seen");
  sub.add_option("model", c->model_path, "The model file")->required();
  c->sources.add_to(sub);
  sub.add_option("--seed", c->options.seed, "Of the noise in measurements that are made")
      ->capture_default_str();
  sub.add_flag("--json", c->json, "Print the figures as one JSON object");
  sub.add_option("--figure", c->figure, "Draw the coverage curve, as .png or .svg");
  sub.add_flag("--overwrite", c->overwrite, "Replace an existing figure");
  add_machine_options(sub, c->backend);
  sub.callback([c] { c->run(); });
}

}  // namespace command
