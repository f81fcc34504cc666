#pragma once

#include "core/stages/ct/projection_geometry.hpp"
#include "gpu/operators/linear_operator.hpp"
#include "gpu/stage/task.hpp"
#include "gpu/stages/ct/updates.hpp"

namespace lockstep::gpu {

/// The problem A x = b of an iterative reconstruction, as a task gives it.
struct ScanProblem {
  explicit ScanProblem(Task& task);

  ct::ProjectionGeometry geometry;
  Constraints constraints;
  LinearOperator<float> model;  ///< A: the projector, on the voxels within the input `mask`.
  const float* scan;

  /// Writes the input `start`, or `level` if there is none, within the constraints.
  void first_guess(Task& task, float level, float* x) const;

  /// b: a copy of the scan, with 0 for values that are not finite.
  [[nodiscard]] DeviceBuffer<float> finite_scan() const;

  /// Writes A 1, the length of each ray within the mask.
  void ray_lengths(float* lengths) const;
};

/// Sets the counter `not_finite` from the scan.
void count_not_finite(Task& task);

/// Writes a solution to the output, without the margin that it was solved with.
void write_without_margin(Task& task, const float* solution);

/// SIRT and SART add their correction to the solution, and OSEM multiplies by it.
enum class Update { additive, multiplicative };

void start_ordered_subsets(Task& task, Update update);
void step_ordered_subsets(Task& task, Update update);

}  // namespace lockstep::gpu
