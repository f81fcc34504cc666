#pragma once

#include "core/array/array.hpp"

// These functions convert arrays for formats that hold only some types.
namespace lockstep::io {

/// Converts the values to another type. Returns nothing if any would change.
std::optional<Array> retyped_exactly(const Array& array, DType to);

struct Retyped {
  Array array;
  std::string loss;  ///< A description of what was lost; empty if nothing was.
};

/// Converts the values to another type. If they must change, they are rounded to a float type, or
/// rescaled to the range of uint16. With `may_stay`, the array keeps its own type instead.
Retyped retyped(const Array& array, DType to, bool may_stay);

std::string plain_tiff_warning(DType type);

}  // namespace lockstep::io
