#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/array/array.hpp"

namespace lockstep::primitives {

/// An array of made-up values, of any size.
struct Pattern {
  ArraySpec spec;
  std::function<Array()> make;
};

/// "noise-480x640" or "waves-3x64x64-float64"; nothing if it names neither pattern. Throws
/// InputError if the shape or the type is wrong.
std::optional<Pattern> find_pattern(const std::string& name);

}  // namespace lockstep::primitives
