#pragma once

#include <span>
#include <vector>

#include "core/stage/parameters.hpp"

namespace lockstep::beams {

/// A column becomes (1 - weight) left + weight right, each less its offset.
struct Repair {
  Index left;
  Index right;
  double weight = 0;
  double offset = 0;
};

/// Decides what remove_large_stripes does to one row, from each column's sum over the views and its
/// sum of steps between them. A backend measures, and repairs.
void plan_repairs(std::span<const double> sums, std::span<const double> steps, Index views,
                  const Parameters& parameters, std::vector<Repair>& repairs);

}  // namespace lockstep::beams
