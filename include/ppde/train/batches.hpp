#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include "ppde/core/random.hpp"
#include "ppde/tensor/layout.hpp"

namespace ppde::train {

/// Fisher-Yates with our own draws: std::shuffle differs between standard libraries.
inline void shuffle(std::span<Index> items, Key key) {
  for (Index i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[key.below(i + 1, i)]);
}

/// 0 … count − 1
inline std::vector<Index> first_indices(Index count) {
  std::vector<Index> indices(static_cast<std::size_t>(count));
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// Calls body(first, count) on equal slices, each of at most `most`, of the rows from `begin` to `end`.
template <class Body>
void for_slices(Index begin, Index end, Index most, const Body& body) {
  const Index slices = ceil_div(end - begin, most);
  const auto edge = [&](Index i) { return begin + (end - begin) * i / slices; };
  for (Index i = 0; i < slices; ++i) body(edge(i), edge(i + 1) - edge(i));
}

/// Some examples, by their positions in the data set.
template <Backend B>
struct Batch {
  Indices<B> indices;
  double progress = 0;  ///< Of the stage, from 0 to 1.
};

/// Puts an epoch's examples into a random order.
using Arrangement = std::function<void(std::span<Index>, Key)>;

/// Shuffled epochs in which a step's batch follows from the step's number alone.
template <Backend B>
class Batches {
 public:
  Batches(std::span<const Index> examples, Index size, Key key, Arrangement arrange = shuffle)
      : examples_(examples),
        order_(examples.size()),
        indices_({std::ssize(examples)}),
        size_(std::min(size, std::ssize(examples))),
        key_(key),
        arrange_(std::move(arrange)) {
    require(size_ > 0, "training needs at least one example, and a batch of at least one");
  }

  Batch<B> at(Index step) {
    const Index per_epoch = std::ssize(order_) / size_, first = step % per_epoch * size_;
    if (std::exchange(epoch_, step / per_epoch) != step / per_epoch) {
      std::ranges::copy(examples_, order_.begin());
      arrange_(order_, key_.fold(epoch_));
      indices_.upload(order_);
    }
    first_ = first;
    return {indices_.rows(first, size_)};
  }

  /// The latest batch, and the rest of its epoch.
  std::span<const Index> upcoming() const { return std::span(order_).subspan(first_); }

 private:
  std::span<const Index> examples_;
  std::vector<Index> order_;
  Indices<B> indices_;
  Index size_, epoch_ = -1, first_ = 0;
  Key key_;
  Arrangement arrange_;
};

}  // namespace ppde::train
