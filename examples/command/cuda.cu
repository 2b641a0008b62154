#include "engine.hpp"
#include "ppde/cuda.hpp"
#ifdef PPDE_NCCL
#include "ppde/cuda/nccl.hpp"
#endif

namespace command {

const Engine& cuda_engine([[maybe_unused]] const ppde::train::Ranks& hosts) {
  // Never destroyed: at exit the CUDA runtime may be gone first.
  static Engine& engine = *new Engine(Engine::on<ppde::Cuda<float>>());
#ifdef PPDE_NCCL
  if (hosts.size() > 1) {
    ppde::cuda::use_device_of(hosts.local_rank());
    engine.device_ranks = std::make_shared<ppde::train::DeviceRanks<ppde::cuda::Nccl>>(hosts);
  }
#endif
  ppde::cuda::synchronize();  // Without a GPU this fails, before any file is read.
  return engine;
}

}  // namespace command
