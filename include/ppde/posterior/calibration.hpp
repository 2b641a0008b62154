#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "ppde/train/archive.hpp"

namespace ppde {

/// The shares of truths that the standard contours are meant to hold.
inline constexpr std::array<double, 4> contour_labels{0.5, 0.8, 0.9, 0.98};

/// How a model did on one image whose truth is known, in the user's units.
struct Score {
  double squared_error = 0;  ///< ‖x − x0‖²
  double captured = 0;       ///< ‖v‖²
  double nll = 0;
  double mahalanobis = 0;  ///< Σ (vₖ / σₖ)²
  double log_sigma = 0;    ///< Σ log σₖ
  double rank = 0;         ///< The mass of the smallest highest-density region that holds the truth.
  Index group = -1;        ///< Its file, if examples share files.
};

/// Split conformal prediction over the truths' ranks on images that training never used. A contour drawn
/// at `mass_for(label)` holds a new truth with probability at least `label`, on average over images like
/// them.
struct Calibration {
  /// A grid cannot place a contour further out than this.
  static constexpr double largest_mass = 0.9999;

  std::vector<double> ranks{};        ///< Ascending.
  std::vector<double> check_ranks{};  ///< Of every fourth file, kept out of `ranks` to test the contours on.
  double sigma_scale = 1;             ///< The factor on NPPC's σ that fits these images best.
  double explained = 0;               ///< The share of the squared error that lies inside the subspace.

  Index files =
      0;  ///< Behind `ranks`. The patches or slices of one file are alike, so this is the sample's size.

  static Calibration from(const std::vector<Score>& scores, Index dims) {
    Calibration result;
    double mahalanobis = 0, captured = 0, error = 0;
    std::map<Index, Index> turns;
    std::set<Index> counted;
    for (const Score& score : scores) turns.emplace(score.group, std::ssize(turns) + 1);
    for (Index i = 0; const Score& score : scores) {
      // A few files tell too little about coverage to be worth setting aside.
      const bool checks = score.group < 0 ? ++i % 4 == 0 : turns.size() >= 32 && turns[score.group] % 4 == 0;
      (checks ? result.check_ranks : result.ranks).push_back(score.rank);
      if (!checks && (score.group < 0 || counted.insert(score.group).second)) ++result.files;
      mahalanobis += score.mahalanobis, captured += score.captured, error += score.squared_error;
    }
    std::ranges::sort(result.ranks);
    if (mahalanobis > 0)
      result.sigma_scale = std::sqrt(mahalanobis / static_cast<double>(std::ssize(scores) * dims));
    if (error > 0) result.explained = captured / error;
    return result;
  }

  /// With too few images for this label there is no guarantee, and the contour is only ever widened.
  double mass_for(double label) const {
    require(label > 0 && label < 1, "a contour's probability must lie between 0 and 1, not ", label);
    if (ranks.empty()) return label;
    return std::min(order(label) <= ranks.size() ? ranks[order(label) - 1] : std::max(label, ranks.back()),
                    largest_mass);
  }

  /// Whether the guarantee holds: there were enough files, and their truths fell within the map.
  bool guarantees(double label) const {
    const auto count = static_cast<double>(files);
    return std::ceil((count + 1) * label) <= count && order(label) <= ranks.size() &&
           ranks[order(label) - 1] <= largest_mass;
  }

  std::size_t order(double label) const {
    return static_cast<std::size_t>(std::ceil(static_cast<double>(ranks.size() + 1) * label));
  }

  /// The share of the check images inside that contour, if there are enough for it to mean anything.
  std::optional<double> coverage(double label) const {
    if (check_ranks.size() < 20) return {};
    const auto inside =
        std::ranges::count_if(check_ranks, [mass = mass_for(label)](double rank) { return rank <= mass; });
    return static_cast<double>(inside) / static_cast<double>(check_ranks.size());
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Calibration, ranks, check_ranks, sigma_scale, explained, files)

}  // namespace ppde
