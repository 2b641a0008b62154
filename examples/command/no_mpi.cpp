#include "launch.hpp"

namespace command {

Launch join_launch(ppde::Index cores) { return {std::make_unique<ppde::train::Ranks>(), cores}; }

}  // namespace command
