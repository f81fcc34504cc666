#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/array/dtype.hpp"

namespace lockstep::io {

/// A PNG file's bytes, from rows of red, green and blue.
std::string encode_png(const std::vector<std::uint8_t>& rgb, Index height, Index width);

}  // namespace lockstep::io
