#pragma once

#include <span>
#include <vector>

#include "core/stage/parameters.hpp"

namespace lockstep::ct {

/// A column becomes (1 - weight) left + weight right, each less its offset.
struct Repair {
  Index left;
  Index right;
  double weight = 0;
  double offset = 0;
};

constexpr Index longest_median_reach = 15;
/// The median of the values within that reach of one.
double median_near(std::span<const double> values, Index at, Index reach);

/// Makes each column that is not among the live ones an interpolation of the nearest that are.
void bridge_gaps(const std::vector<Index>& live, std::span<Repair> repairs);

/// Decides what remove_large_stripes does to one row, from each column's sum over the views and its
/// sum of steps between them. A backend measures, and repairs.
void plan_repairs(std::span<const double> sums, std::span<const double> steps, Index views,
                  const Parameters& parameters, std::vector<Repair>& repairs);

}  // namespace lockstep::ct
