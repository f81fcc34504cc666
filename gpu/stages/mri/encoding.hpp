#pragma once

#include "core/stages/mri/trajectory.hpp"
#include "gpu/operators/sense.hpp"
#include "gpu/stage/task.hpp"

namespace lockstep::gpu {

/// An input, made complex if it is not.
inline const Complex64* samples_of(Task& task, const std::string& name = "input") {
  return as_complex(task.parts<float>(name, true));
}

/// A trajectory, in the type that it has.
inline RealArray points_of(Task& task, const std::string& name) {
  return real_array_of(task, name, task.spec(name).dtype);
}

/// The problem A x = b of a reconstruction from k-space, as a task gives it. With a Toeplitz
/// kernel, the samples are gridded, and the model gives the gridded samples of an image. Its other
/// direction then only combines the coils, so that the two in turn are still A'A.
struct KspaceProblem {
  explicit KspaceProblem(Task& task);

  /// The mean gain of the sampling where it is not Cartesian, and else 1.
  [[nodiscard]] double mean_sampling() const;
  /// The greatest gain of the sampling, with a margin, where it is not Cartesian, and else 1.
  [[nodiscard]] double greatest_sampling() const;

  CoilLayout layout;
  const float* samples;         ///< The measured k-space, b.
  const Complex64* maps;        ///< Null if the task has none.
  const float* kernels;         ///< Null if k-space is Cartesian.
  mri::Frames frames;           ///< Those of the kernels.
  LinearOperator<float> model;  ///< The SENSE operator, A.
};

/// Starts FISTA from zeros. It sets `scale` to the greatest magnitude of A'b, which the weights are
/// relative to, and `gain` to a bound on ||A||^2.
void start_proximal(Task& task);

/// Soft-thresholds the details of the undecimated Haar wavelets from `level` on.
void threshold_wavelets(float* image, const Volumes& shape, double amount, int level = 0);

}  // namespace lockstep::gpu
