#pragma once

#include <string_view>

#include "ppde/core/config.hpp"

namespace ppde {

/// Copying or printing a JSON value recurses, and each value takes far more memory than its text.
inline constexpr Index max_json_depth = 64;
inline constexpr Index max_json_values = Index{1} << 21;

/// Counts the brackets and commas outside strings, and allocates nothing. The parser checks the syntax.
inline bool within_json_limits(std::string_view json) {
  Index depth = 0, values = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < json.size() && depth <= max_json_depth && values <= max_json_values; ++i) {
    const char letter = json[i];
    if (letter == '"') quoted = !quoted;
    if (letter == '\\') ++i;
    if (quoted) continue;
    if (letter == '[' || letter == '{') ++depth, ++values;
    if (letter == ']' || letter == '}') --depth;
    if (letter == ',') ++values;
  }
  return depth <= max_json_depth && values <= max_json_values;
}

}  // namespace ppde
