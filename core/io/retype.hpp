#pragma once

#include "core/array/array.hpp"

// For formats that hold only some types.
namespace lockstep::io {

/// The same values in another type; nothing if any would change.
std::optional<Array> retyped_exactly(const Array& array, DType to);

struct Retyped {
  Array array;
  std::string loss;  ///< In words; empty if there is none.
};

/// If values must change, they are rounded to a float type, or stretched over an integer type.
/// With `may_stay`, the array keeps its own type instead.
Retyped retyped(const Array& array, DType to, bool may_stay);

std::string plain_tiff_warning(DType type);

}  // namespace lockstep::io
