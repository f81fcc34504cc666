#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/array/dtype.hpp"

namespace lockstep::io {

/// Encodes rows of 8-bit red, green and blue as the bytes of a PNG file.
std::string encode_png(const std::vector<std::uint8_t>& rgb, Index height, Index width);

}  // namespace lockstep::io
