#pragma once

#include <span>

#include "ppde/tensor/tensor.hpp"

namespace ppde::train {

/// Processes that train one model together, each on its share of every batch. All of them make the same
/// calls in the same order. This base is a process on its own; `mpi::World` is the real thing.
class Ranks {
 public:
  Ranks() = default;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  virtual ~Ranks() = default;

  virtual Index rank() const { return 0; }
  virtual Index size() const { return 1; }
  /// Among the ranks on this machine.
  virtual Index local_rank() const { return 0; }
  /// Replaces the values, on every rank, by their sums over the ranks.
  virtual void sum(std::span<float> /*values*/, bool /*on_host*/) const {}
  virtual void sum(std::span<double> /*values*/, bool /*on_host*/) const {}

  double total(double value) const {
    sum(std::span(&value, 1), true);
    return value;
  }
  /// The first rank's value, for a decision that all must take alike.
  double agreed(double value) const { return total(rank() == 0 ? value : 0); }
};

inline const Ranks alone;

template <Backend B>
void sum_over(const Ranks& ranks, const Tensor<B>& tensor) {
  ranks.sum(std::span(tensor.data(), static_cast<std::size_t>(tensor.size())), B::Memory::on_host);
}

/// `hosts`, with a `Link` between their devices for the values that lie there.
template <class Link>
class DeviceRanks : public Ranks {
 public:
  explicit DeviceRanks(const Ranks& hosts)
      : hosts_(hosts), link_(hosts.rank(), hosts.size(), [&](double value) { return hosts.agreed(value); }) {}

  Index rank() const override { return hosts_.rank(); }
  Index size() const override { return hosts_.size(); }
  Index local_rank() const override { return hosts_.local_rank(); }
  void sum(std::span<float> values, bool on_host) const override {
    on_host ? hosts_.sum(values, true) : link_.sum(values);
  }
  void sum(std::span<double> values, bool on_host) const override {
    on_host ? hosts_.sum(values, true) : link_.sum(values);
  }

 private:
  const Ranks& hosts_;
  Link link_;
};

}  // namespace ppde::train
