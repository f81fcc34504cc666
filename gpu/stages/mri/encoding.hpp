#pragma once

#include "gpu/operators/sense.hpp"
#include "gpu/stage/task.hpp"

namespace lockstep::gpu {

/// An input, made complex if it is not.
inline const Complex64* samples_of(Task& task, const std::string& name = "input") {
  return as_complex(task.parts<float>(name, true));
}

/// The problem A x = b of a reconstruction from k-space, as a task gives it.
struct KspaceProblem {
  explicit KspaceProblem(Task& task);

  CoilLayout layout;
  const float* samples;         ///< The measured k-space, b.
  const Complex64* maps;        ///< Null if the task has none.
  LinearOperator<float> model;  ///< The SENSE operator, A.
};

/// Starts FISTA from zeros. It sets `scale` to the greatest magnitude of A'b, which the weights are
/// relative to, and `gain` to a bound on ||A||^2.
void start_proximal(Task& task);

/// Soft-thresholds the details of the undecimated Haar wavelets from `level` on.
void threshold_wavelets(float* image, const Volumes& shape, double amount, int level = 0);

}  // namespace lockstep::gpu
