#pragma once

#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <climits>
#include <exception>

#include "ppde/core/error.hpp"
#include "ppde/train/ranks.hpp"

namespace ppde::mpi {

/// The processes that `mpirun` started. It starts and ends MPI, unless the program has started it. MPI's own
/// failures end the job, as is its default.
class World : public train::Ranks {
 public:
  World() {
    int started = 0, granted = 0;
    MPI_Initialized(&started);
    owns_ = started == 0;
    if (owns_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_), MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm machine{}, neighbours{};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank_);
    MPI_Comm_split(machine, first_core(), rank_, &neighbours);
    MPI_Comm_size(neighbours, &sharers_);
    MPI_Comm_free(&neighbours), MPI_Comm_free(&machine);
  }
  /// A rank that fails must not wait for the others: its exit without MPI_Finalize is what ends them.
  ~World() override {
    if (owns_ && std::uncaught_exceptions() == 0) MPI_Finalize();
  }

  Index rank() const override { return rank_; }
  Index size() const override { return size_; }
  Index local_rank() const override { return local_rank_; }
  /// This rank's share of the `cores` that it may run on, for `cpu::set_threads`.
  Index share_of(Index cores) const { return std::max<Index>(1, cores / sharers_); }

  void sum(std::span<float> values, bool on_host) const override { sum(values, on_host, MPI_FLOAT); }
  void sum(std::span<double> values, bool on_host) const override { sum(values, on_host, MPI_DOUBLE); }

 private:
  template <class T>
  void sum(std::span<T> values, bool on_host, MPI_Datatype type) const {
    if (size_ == 1) return;
    require(on_host, "ranks on GPUs need NCCL: wrap the world in train::DeviceRanks<cuda::Nccl>");
    require(values.size() <= INT_MAX, "MPI sums at most ", INT_MAX, " values at once");
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), type, MPI_SUM,
                  MPI_COMM_WORLD);
  }

  /// Ranks that `mpirun` has bound to different cores differ in this.
  static int first_core() {
#ifdef __linux__
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
      for (int core = 0; core < CPU_SETSIZE; ++core)
        if (CPU_ISSET(core, &cores)) return core;
#endif
    return 0;
  }

  int rank_ = 0, size_ = 1, local_rank_ = 0, sharers_ = 1;
  bool owns_;
};

}  // namespace ppde::mpi
