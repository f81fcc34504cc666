#pragma once

#include <string>

#include "core/array/array.hpp"

namespace lockstep {

/// The 64-bit XXH3 hash of the elements' bytes, in hexadecimal.
std::string checksum(const Array& array);

}  // namespace lockstep
