#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace lockstep {

/// Counter-based draws (the SplitMix64 mixer): draw i depends on the seed and i alone, so neither
/// the thread count nor a region's bounds change it.
class Random {
 public:
  explicit constexpr Random(std::uint64_t seed) : key_(mix(seed + 1)) {}

  [[nodiscard]] constexpr std::uint64_t bits(std::int64_t i) const {
    return mix(key_ + static_cast<std::uint64_t>(i) * 0x9e3779b97f4a7c15U);
  }

  /// Draw i of the uniform distribution on [0, 1).
  [[nodiscard]] constexpr double uniform(std::int64_t i) const {
    return static_cast<double>(bits(i) >> 11U) * 0x1p-53;
  }

  /// Standard normal, by Box-Muller from uniform draws 2i and 2i + 1.
  [[nodiscard]] double normal(std::int64_t i) const {
    return std::sqrt(-2 * std::log(1 - uniform(2 * i))) *
           std::cos(2 * std::numbers::pi * uniform(2 * i + 1));
  }

 private:
  static constexpr std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  std::uint64_t key_;
};

}  // namespace lockstep
