// What the filters share that weigh each neighbour by exp(-its unlikeness).

#pragma once

#include <bit>
#include <numbers>

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// exp(-t) for t >= 0.
template <class T>
T decay(T t) {
  return std::exp(-t);
}

/// exp(-t) within a few units in the last place, with no branch or call, so that it vectorises. It
/// takes t = n log 2 - r, and sums the series of exp(r).
inline float decay(float t) {
  constexpr std::int32_t beyond_range = std::bit_cast<std::int32_t>(87.0F);
  constexpr float rounder = 0x1.8p23F;
  const auto bits = std::bit_cast<std::int32_t>(t);
  const bool undefined = (bits & 0x7fffffff) > 0x7f800000;
  const auto held = std::bit_cast<float>(bits < beyond_range ? bits : beyond_range);
  const float shifted = rounder - held * std::numbers::log2e_v<float>;
  const float n = rounder - shifted;
  const float r = n * 0.693359375F - held - n * 2.12194440e-4F;
  const float series =
      1 + r * (1 + r * (1.0F / 2 +
                        r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720))))));
  const std::uint32_t power = (std::bit_cast<std::uint32_t>(shifted) + 127U) << 23U;
  return series *
         std::bit_cast<float>(((bits < beyond_range ? power : 0U) | (undefined ? ~0U : 0U)));
}

/// The weighted means of a row's pixels, as their neighbours are added.
template <class T>
struct WeightedMeans {
  std::vector<T> sums;
  std::vector<T> weights;

  explicit WeightedMeans(Index count) : sums(count), weights(count) {}

  void write(Stored<T>* out) const {
    for (std::size_t i = 0; i < sums.size(); ++i)
      out[i] = static_cast<Stored<T>>(sums[i] / weights[i]);
  }
};

/// Calls `visit` with each offset within a box.
template <class Visit>
void each_offset(Index radius_z, Index radius, Visit visit) {
  for (Index dz = -radius_z; dz <= radius_z; ++dz) {
    for (Index dy = -radius; dy <= radius; ++dy) {
      for (Index dx = -radius; dx <= radius; ++dx) visit(dz, dy, dx);
    }
  }
}

}  // namespace lockstep::cpu
