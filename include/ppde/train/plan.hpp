#pragma once

#include <functional>

#include "ppde/autodiff/tape.hpp"
#include "ppde/optim/schedule.hpp"
#include "ppde/train/archive.hpp"
#include "ppde/train/batches.hpp"

namespace ppde::train {

struct Plan {
  Index steps = 1000, batch = 128;
  optim::Schedule schedule{};
  double weight_decay = 0;
  double time_share = 1;  ///< Of the time that is left when the stage starts.
  Index checks = 12;      ///< Of the validation loss; the stage ends with the weights of the best.
  Index patience = 4;     ///< Checks without improvement before the stage ends early.
  /// The most examples in one pass, or 0 for all. A larger batch goes in slices, to the same result in less
  /// memory.
  Index slice = 0;
  /// Tall weight matrices with 16 to this many columns take Muon's steps instead of Adam's.
  Index muon_width = 0;
};

/// A validation of the weights, as a training curve shows it.
struct Check {
  Index step = 0;
  double loss = 0, validation = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Check, step, loss, validation)

template <Backend B>
struct Objective {
  std::span<const Index> examples;
  /// The mean loss of a batch or a slice of it, recorded on the tape.
  std::function<Var<B>(Tape<B>&, const Batch<B>&, Index step, Key)> loss;
  /// The loss on held-out data; lower is better.
  std::function<double()> validate;
  Arrangement arrange = shuffle;
  /// Hears now and then which examples come next, so that it can read them ahead.
  std::function<void(std::span<const Index>)> expect{};
};

}  // namespace ppde::train
