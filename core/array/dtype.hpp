#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/base/index.hpp"

namespace lockstep {

enum class DType {
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float32,
  float64,
  complex64,
  complex128
};

constexpr bool is_integer(DType dtype) { return dtype < DType::float32; }
/// Whether the type has integers that float32 cannot hold exactly.
constexpr bool is_wide_integer(DType dtype) { return is_integer(dtype) && dtype >= DType::int32; }
constexpr bool is_complex(DType dtype) { return dtype >= DType::complex64; }

/// The type of a complex number's real and imaginary parts. A real type is returned unchanged.
constexpr DType part_of(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::complex64 ? DType::float32 : DType::float64;
}

constexpr DType complex_of(DType real) {
  return part_of(real) == DType::float64 ? DType::complex128 : DType::complex64;
}

/// Returns `real`, or the complex type of that precision if `dtype` is complex.
constexpr DType in_precision(DType dtype, DType real) {
  return is_complex(dtype) ? complex_of(real) : real;
}

/// Calls `f` with a zero of the C++ type of `dtype`, or of its parts if it is complex.
template <class F>
constexpr decltype(auto) with_type(DType dtype, F&& f) {
  // clang-format off
  switch (part_of(dtype)) {
    case DType::int8: return f(std::int8_t{});
    case DType::uint8: return f(std::uint8_t{});
    case DType::int16: return f(std::int16_t{});
    case DType::uint16: return f(std::uint16_t{});
    case DType::int32: return f(std::int32_t{});
    case DType::uint32: return f(std::uint32_t{});
    case DType::int64: return f(std::int64_t{});
    case DType::uint64: return f(std::uint64_t{});
    case DType::float32: return f(float{});
    default: break;
  }
  // clang-format on
  return f(double{});
}

/// Like with_type, for a float or complex type.
template <class F>
constexpr decltype(auto) with_real_type(DType dtype, F&& f) {
  return part_of(dtype) == DType::float32 ? f(float{}) : f(double{});
}

/// It does not compile for a type that is no element's.
template <class T>
constexpr DType dtype_of() {
  constexpr DType found = [] {
    auto dtype = DType::int8;
    while (!with_type(dtype, [](auto zero) { return std::is_same_v<decltype(zero), T>; })) {
      dtype = static_cast<DType>(static_cast<int>(dtype) + 1);
    }
    return dtype;
  }();
  return found;
}

Index size_of(DType dtype);
std::string name_of(DType dtype);

/// NumPy's letter for the kind of number: 'i', 'u', 'f' or 'c'.
char kind_of(DType dtype);

std::optional<DType> find_dtype(char kind, Index bytes);
std::optional<DType> find_dtype(std::string_view name);
std::vector<std::string> dtype_names();

}  // namespace lockstep
