#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace lockstep::cpu {

/// A signed integer that compares as its float does in IEEE 754 total order.
template <class T>
using OrderKey = std::conditional_t<std::is_same_v<T, float>, std::int32_t, std::int64_t>;

template <class T>
OrderKey<T> key_of(T value) {
  const auto bits = std::bit_cast<OrderKey<T>>(value);
  return bits < 0 ? bits ^ std::numeric_limits<OrderKey<T>>::max() : bits;
}

template <class T>
T value_of(OrderKey<T> key) {
  return std::bit_cast<T>(key < 0 ? key ^ std::numeric_limits<OrderKey<T>>::max() : key);
}

/// The lesser of two values, with -0 below +0. It is NaN if either is.
template <class T>
T lesser(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return std::numeric_limits<T>::quiet_NaN();
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

template <class T>
T greater(T a, T b) {
  return -lesser(-a, -b);
}

}  // namespace lockstep::cpu
