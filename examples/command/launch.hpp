#pragma once

#include <memory>

#include "ppde/train/ranks.hpp"

namespace command {

/// The processes that were started together.
struct Launch {
  std::unique_ptr<ppde::train::Ranks> ranks;
  ppde::Index threads;  ///< This one's share of the cores.
};

/// From mpi.cpp, or from no_mpi.cpp.
Launch join_launch(ppde::Index cores);

}  // namespace command
