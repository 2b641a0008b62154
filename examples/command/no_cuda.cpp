#include "ppde/core/error.hpp"
#include "ppde/train/ranks.hpp"

namespace command {

struct Engine;

const Engine& cuda_engine(const ppde::train::Ranks& /*hosts*/) {
  ppde::fail(
      "this ppde was built without the cuda backend: build it with -DPPDE_CUDA=ON, or use --backend cpu");
}

}  // namespace command
