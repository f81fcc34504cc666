#pragma once

#include "gpu/array/vectors.hpp"

namespace lockstep::gpu {

/// The sums that give a step's length, p's / (||A p||^2 + penalty ||p||^2), for the direction p and
/// the gradient s. They stay on the device.
struct StepLength {
  const Totals* image;      ///< Its first sum is ||A p||^2.
  const Totals* direction;  ///< Its second sum is ||p||^2, if there is a penalty.
  const Totals* before;     ///< Its sums are p's and ||s||^2.
  double penalty;
};

/// A step reports the gradient's norm over scale + gain ||r||, for the residual r.
struct ResidualScale {
  const double* scale;
  const double* gain;
  const Totals* residual;
};

template <class T>
struct CglsKernels {
  /// out = x + sign (the step's length) y
  static void advance(T* out, Index count, const T* x, double sign, const T* y, StepLength step);

  /// Writes the next direction, by Fletcher and Reeves' formula, and the scaled residual.
  static void next_direction(T* out, Index count, const T* gradient, const T* direction,
                             const Totals* now, const Totals* before, ResidualScale by,
                             T* residual);
};

}  // namespace lockstep::gpu
