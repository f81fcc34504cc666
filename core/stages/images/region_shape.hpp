#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "core/array/dtype.hpp"

// Both backends take a region's shape from its integer sums by this code. A thin region's width is
// sensitive to rounding, so no product here is left for a compiler to fuse.
namespace lockstep::images {

/// The number of integer sums for each region: of z, y and x; of zz, yy, xx, zy, zx and yx; and of
/// its elements' neighbours outside it, along x, along y and along the two diagonals.
constexpr Index shape_sums = 13;

struct ShapeUnits {
  std::array<double, 3> spacing{1, 1, 1};  ///< The voxel's size along z, y and x.
  std::array<double, 3>
      crossing{};  ///< The perimeter that one outside neighbour adds: along x, y and a diagonal.
  int dimensions = 2;
  bool placed = false;  ///< Whether the table has the centre in these units.

  [[nodiscard]] constexpr Index columns() const { return 5 + (placed ? dimensions : 0); }
};

/// The eigenvalues of a symmetric 3 x 3 matrix, greatest first, by Jacobi's rotations. `off[k]` is
/// the entry that lies in neither row k nor column k.
template <class T>
constexpr std::array<T, 3> eigenvalues_of(std::array<T, 3> diagonal, std::array<T, 3> off) {
  for (int turn = 0; turn < 15; ++turn) {
    const int k = turn % 3, p = (k + 1) % 3, q = (k + 2) % 3;
    if (off[k] == 0) continue;
    const T ratio = (diagonal[q] - diagonal[p]) / (off[k] + off[k]);
    const T tangent =
        (ratio < 0 ? -1 : 1) / (std::abs(ratio) + std::sqrt(std::fma(ratio, ratio, T{1})));
    const T secant = std::sqrt(std::fma(tangent, tangent, T{1}));
    diagonal[p] = std::fma(-tangent, off[k], diagonal[p]);
    diagonal[q] = std::fma(tangent, off[k], diagonal[q]);
    const T before = off[q];
    off[q] = std::fma(-tangent, off[p], before) / secant;
    off[p] = std::fma(tangent, before, off[p]) / secant;
    off[k] = 0;
  }
  const T low = std::min(diagonal[0], diagonal[1]), high = std::max(diagonal[0], diagonal[1]);
  return {std::max(high, diagonal[2]), std::max(low, std::min(high, diagonal[2])),
          std::min(low, diagonal[2])};
}

/// Writes a region's `units.columns()` measures of shape.
template <class T, class Sum>
constexpr void describe_shape(const ShapeUnits& units, T size, const Sum* sums, T* out) {
  const auto count = static_cast<std::uint64_t>(size);
  const auto& spacing = units.spacing;
  for (Index k = 0; k < units.columns(); ++k) out[k] = NAN;
  if (count == 0) return;
  for (int axis = 3 - units.dimensions; axis < 3 && units.placed; ++axis)
    *out++ = static_cast<T>(sums[axis]) / size * spacing[axis];
  // Moments about the integer part of the centre are small, and therefore exact.
  const auto covariance = [&](int i, int j, int k) {
    const std::uint64_t a = sums[i], b = sums[j];
    const auto near = static_cast<std::int64_t>(sums[k] - a / count * b - b / count * (a % count));
    return (static_cast<T>(near) - static_cast<T>(a % count * (b % count)) / size) * spacing[i] *
           spacing[j] / size;
  };
  const std::array<T, 3> values =
      eigenvalues_of<T>({covariance(0, 0, 3), covariance(1, 1, 4), covariance(2, 2, 5)},
                        {covariance(1, 2, 8), covariance(0, 2, 7), covariance(0, 1, 6)});
  const bool flat = units.dimensions == 2;
  out[0] = size * spacing[0] * spacing[1] * spacing[2];
  out[1] =
      flat ? std::sqrt(4 * out[0] / std::numbers::pi) : std::cbrt(6 * out[0] / std::numbers::pi);
  for (int k = 0; k < 3; ++k) out[2 + k] = std::sqrt((flat ? 16 : 20) * std::max(values[k], T{0}));
  if (flat)
    out[4] = static_cast<T>(sums[9]) * units.crossing[0] +
             static_cast<T>(sums[10]) * units.crossing[1] +
             static_cast<T>(sums[11] + sums[12]) * units.crossing[2];
}

/// Recovers a sum from its mean. A result within rounding of a whole number becomes that number, so
/// that sums of integers stay exact.
template <class T>
constexpr T sum_from_mean(T mean, T size) {
  const T sum = mean * size;
  return std::abs(std::fma(mean, size, -std::round(sum))) < 1e-15 * std::abs(sum) ? std::round(sum)
                                                                                  : sum;
}

}  // namespace lockstep::images
