#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include "ppde/posterior/calibration.hpp"
#include "ppde/posterior/heads/head.hpp"

namespace ppde {

/// A mean over images, with its standard error, which is NaN if they all come from one file.
struct Estimate {
  double mean = 0, standard_error = 0;
};

/// A model's figures on a test set. The NLL alone can be gamed by worse directions, so read it with
/// `residual`.
class Evaluation {
 public:
  enum class Among { all, least_uncertain_third, most_uncertain_third };

  Evaluation(std::vector<Score> scores, Calibration calibration, Index dims)
      : scores_(std::move(scores)), calibration_(std::move(calibration)), dims_(static_cast<double>(dims)) {
    std::ranges::stable_sort(scores_, {}, &Score::log_sigma);
  }

  Index images() const { return std::ssize(scores_); }
  Estimate squared_error() const {
    return average([](const Score& s) { return s.squared_error; });
  }
  /// The squared error that lies outside the subspace.
  Estimate residual() const {
    return average([](const Score& s) { return s.squared_error - s.captured; });
  }
  double explained() const {
    return squared_error().mean > 0 ? 1 - residual().mean / squared_error().mean : 0;
  }
  Estimate nll() const {
    return average([](const Score& s) { return s.nll; });
  }
  /// Of the Gaussian with NPPC's σ.
  Estimate gaussian_nll() const { return gaussian_nll(1); }
  /// The same with σ rescaled on held-out images, which is the fairer baseline.
  Estimate rescaled_gaussian_nll() const { return gaussian_nll(calibration_.sigma_scale); }

  /// The share of truths inside the calibrated contour with this label.
  Estimate coverage(double label, Among among = Among::all) const {
    return share_within(calibration_.mass_for(label), among);
  }
  Estimate uncalibrated_coverage(double label, Among among = Among::all) const {
    return share_within(label, among);
  }

 private:
  Estimate gaussian_nll(double scale) const {
    return average([&](const Score& s) {
      return 0.5 * s.mahalanobis / (scale * scale) + s.log_sigma +
             dims_ * (std::log(scale) + half_log_two_pi);
    });
  }

  Estimate share_within(double mass, Among among) const {
    return average([&](const Score& s) { return s.rank <= mass ? 1. : 0.; }, among);
  }

  template <class Figure>
  Estimate average(const Figure& figure, Among among = Among::all) const {
    std::span<const Score> chosen = scores_;
    const std::size_t third = (scores_.size() + 2) / 3;
    if (among != Among::all)
      chosen = among == Among::least_uncertain_third ? chosen.first(third) : chosen.last(third);
    const auto count = static_cast<double>(chosen.size());
    double mean = 0, squares = 0;
    for (const Score& score : chosen) mean += figure(score);
    mean /= count;
    // The examples of one file are alike, so they count as one in the error.
    std::map<Index, double> by_group;
    for (Index lone = 0; const Score& score : chosen)
      by_group[score.group < 0 ? --lone : score.group] += figure(score) - mean;
    for (const auto& [group, deviation] : by_group) squares += deviation * deviation;
    const auto groups = static_cast<double>(by_group.size());
    return {mean, groups > 1 ? std::sqrt(squares * groups / (groups - 1)) / count : std::nan("")};
  }

  std::vector<Score> scores_;
  Calibration calibration_;
  double dims_;
};

}  // namespace ppde
