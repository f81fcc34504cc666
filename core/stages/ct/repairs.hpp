#pragma once

#include <span>
#include <vector>

#include "core/stage/parameters.hpp"

namespace lockstep::ct {

/// A repaired column is (1 - weight) left + weight right, after each of those two columns has lost
/// its own offset.
struct ColumnInterpolation {
  Index left;
  Index right;
  double weight = 0;
  double offset = 0;
};

constexpr Index longest_median_reach = 15;
/// The median of the values within `reach` of index `at`.
double median_near(std::span<const double> values, Index at, Index reach);

/// Makes each column that is not in `live` an interpolation of the nearest ones that are.
void bridge_gaps(const std::vector<Index>& live, std::span<ColumnInterpolation> repairs);

/// Decides what remove_large_stripes does to one row, from each column's sum over the views and its
/// sum of absolute steps between them. A backend takes those sums and applies the repairs.
void plan_repairs(std::span<const double> sums, std::span<const double> steps, Index views,
                  const Parameters& parameters, std::vector<ColumnInterpolation>& repairs);

}  // namespace lockstep::ct
