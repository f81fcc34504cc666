#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/array/array.hpp"

namespace lockstep::primitives {

/// A synthetic array of any size, which is made on demand.
struct Pattern {
  ArraySpec spec;
  std::function<Array()> make;
};

/// The pattern of a name such as "noise-480x640" or "waves-3x64x64-float64", or nothing if it names
/// neither. Throws InputError if the shape or the type is wrong.
std::optional<Pattern> find_pattern(const std::string& name);

}  // namespace lockstep::primitives
