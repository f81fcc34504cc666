#pragma once

#include "gpu/array/vectors.hpp"

namespace lockstep::gpu {

/// The bounds and the support of a solution. `mask` has `period` values, which repeat; it may be
/// null.
struct Constraints {
  Index count;
  const float* mask;
  Index period;
  float lower;
  float upper;
};

/// Writes the nearest x within the constraints to `given`, whose `period` values repeat, or to
/// `level` if that is null.
void constrain(const Constraints& constraints, const float* given, Index period, float level,
               float* x);

/// The views of a scan from `first` on, every `stride`th, as `rays` values in frames.
struct Subset {
  Index rays;
  Index frame;
  Index first;
  Index stride;
};

/// ||b - image||^2 and ||b||^2
Totals misfit_of(const Subset& subset, const float* scan, const float* image);

/// The sums of the positive values of `a` and of `b`.
Totals positive_sums(const float* a, const float* b, Index count);

/// Replaces A x by what is back-projected: SIRT's (b - A x) / lengths, or OSEM's b / A x if
/// `lengths` is null.
void weigh_misfit(const Subset& subset, const float* scan, const float* lengths, float least,
                  float* image);

/// SIRT's update adds `relaxation` times the change over the coverage. With a relaxation of 0,
/// OSEM's update multiplies by that ratio.
void move_solution(const Constraints& constraints, const float* from, const float* change,
                   const float* coverage, float least, float relaxation, float* to);

}  // namespace lockstep::gpu
