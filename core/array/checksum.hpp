#pragma once

#include <string>

#include "core/array/source.hpp"

namespace lockstep {

/// The 64-bit XXH3 hash of the elements' bytes, in hexadecimal.
std::string checksum(const Array& array);

/// The same hash of an array that is read from front to back, at most that many bytes at a time.
std::string checksum(const Source& array, Index bytes, const Monitor& monitor);

}  // namespace lockstep
