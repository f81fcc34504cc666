#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace lockstep {

using Index = std::int64_t;

enum class DType { int8, uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64 };

/// Calls `f` with a zero of the C++ type that `dtype` stands for.
template <class F>
constexpr decltype(auto) with_type(DType dtype, F&& f) {
  // clang-format off
  switch (dtype) {
    case DType::int8: return f(std::int8_t{});
    case DType::uint8: return f(std::uint8_t{});
    case DType::int16: return f(std::int16_t{});
    case DType::uint16: return f(std::uint16_t{});
    case DType::int32: return f(std::int32_t{});
    case DType::uint32: return f(std::uint32_t{});
    case DType::int64: return f(std::int64_t{});
    case DType::uint64: return f(std::uint64_t{});
    case DType::float32: return f(float{});
    case DType::float64: break;
  }
  // clang-format on
  return f(double{});
}

/// Like with_type, for a type known to be float32 or float64.
template <class F>
constexpr decltype(auto) with_real_type(DType dtype, F&& f) {
  return dtype == DType::float32 ? f(float{}) : f(double{});
}

template <class T>
constexpr DType dtype_of() {
  auto dtype = DType::int8;
  while (!with_type(dtype, [](auto zero) { return std::is_same_v<decltype(zero), T>; })) {
    dtype = static_cast<DType>(static_cast<int>(dtype) + 1);
  }
  return dtype;
}

Index size_of(DType dtype);
std::string name_of(DType dtype);

/// NumPy's letter for the kind of number: 'i', 'u' or 'f'.
char kind_of(DType dtype);

std::optional<DType> find_dtype(char kind, Index bytes);
std::optional<DType> find_dtype(std::string_view name);

}  // namespace lockstep
