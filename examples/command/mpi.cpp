#include "ppde/mpi.hpp"

#include "launch.hpp"

namespace command {

Launch join_launch(ppde::Index cores) {
  auto world = std::make_unique<ppde::mpi::World>();
  const ppde::Index threads = world->share_of(cores);
  return {std::move(world), threads};
}

}  // namespace command
