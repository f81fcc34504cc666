#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace lockstep::filters {

/// What lies beyond an array's edge, named as SciPy names it.
enum class Border { reflect, mirror, nearest, wrap, constant };

constexpr std::array<std::string_view, 5> border_names{"reflect", "mirror", "nearest", "wrap",
                                                       "constant"};

constexpr Border border_named(std::string_view name) {
  return static_cast<Border>(std::ranges::find(border_names, name) - border_names.begin());
}

}  // namespace lockstep::filters
