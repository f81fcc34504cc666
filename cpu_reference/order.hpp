#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace lockstep::cpu {

/// A signed integer that compares as its float does in IEEE 754 total order.
template <class T>
using Key = std::conditional_t<std::is_same_v<T, float>, std::int32_t, std::int64_t>;

template <class T>
Key<T> key_of(T value) {
  const auto bits = std::bit_cast<Key<T>>(value);
  return bits < 0 ? bits ^ std::numeric_limits<Key<T>>::max() : bits;
}

template <class T>
T value_of(Key<T> key) {
  return std::bit_cast<T>(key < 0 ? key ^ std::numeric_limits<Key<T>>::max() : key);
}

}  // namespace lockstep::cpu
