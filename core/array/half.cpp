#include "core/array/half.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lockstep {

std::string name_of(Half half) { return half == Half::float16 ? "float16" : "bfloat16"; }

std::optional<Half> find_half(std::string_view name) {
  for (const Half half : {Half::float16, Half::bfloat16}) {
    if (name == name_of(half)) return half;
  }
  return std::nullopt;
}

float rounded_to(Half half, float value) {
  if (!std::isfinite(value)) return value;
  const double binade =
      std::exp2(std::logb(std::max<double>(std::abs(value), least_normal_of(half))));
  const double step = binade * epsilon_of(half);
  const double rounded = std::nearbyint(value / step) * step;
  const double overflow = half == Half::float16 ? 0x1p16 : 0x1p128;
  return std::abs(rounded) < overflow ? static_cast<float>(rounded)
                                      : std::copysign(INFINITY, value);
}

std::uint16_t bits_in(Half half, float value) {
  const float exact = rounded_to(half, value);
  if (half == Half::bfloat16) return std::bit_cast<std::uint32_t>(exact) >> 16U;
  // The factor turns float32's bias of the exponent into float16's.
  const auto bits = std::bit_cast<std::uint32_t>(exact * 0x1p-112F);
  return (bits >> 16U & 0x8000U) | (bits >> 13U & 0x7fffU);
}

}  // namespace lockstep
