#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep {

/// The floats of 16 bits. No array has such a type: float32 holds their values exactly.
enum class Half { float16, bfloat16 };

std::string name_of(Half half);
std::optional<Half> find_half(std::string_view name);

/// The distance from 1 to the next number, and the least normal number.
constexpr double epsilon_of(Half half) { return half == Half::float16 ? 0x1p-10 : 0x1p-7; }
constexpr double least_normal_of(Half half) { return half == Half::float16 ? 0x1p-14 : 0x1p-126; }

/// The nearest number of that type, with ties to even; infinity beyond its range.
float rounded_to(Half half, float value);
std::uint16_t bits_in(Half half, float value);

}  // namespace lockstep
