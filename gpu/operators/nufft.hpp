#pragma once

#include <functional>

#include "core/stages/mri/trajectory.hpp"
#include "gpu/base/progress.hpp"
#include "gpu/operators/linear_operator.hpp"
#include "gpu/operators/padded_fft.hpp"
#include "gpu/operators/spreading.hpp"

namespace lockstep::gpu {

/// The grids that are held at once have about this many cells, unless one alone has more.
constexpr Index most_cells_at_once = Index{1} << 26;

/// The sums of exp(-2 pi i k r) over each image at its frame's points, and their adjoint. Copies
/// share the tables.
class Nufft {
 public:
  /// Throws InputError unless the points are in cycles per pixel.
  Nufft(RealArray points, const mri::Sampling& sampling);

  void forward(const Complex<float>* images, Complex<float>* values,
               const LaunchProgress& progress = {}) const;

  /// `weights` has a factor for each point, or is null.
  void adjoint(const Complex<float>* values, const float* weights, Complex<float>* images,
               const LaunchProgress& progress = {}) const;

 private:
  /// Images that are transformed together: `each` of every one of `frames` frames.
  struct Batch {
    const Spreading& spreading;
    Index first_image;
    Index first_frame;
    Index frames;
    Index each;
  };

  void in_batches(const LaunchProgress& progress,
                  const std::function<void(const Batch&, Complex<float>* grids)>& take) const;

  mri::Sampling sampling_;
  Volumes grid_;
  Index frames_at_once_;
  PaddedFft fft_;
  std::vector<Spreading> spreadings_;
};

namespace operators {

LinearOperator<float> nufft(RealArray points, const mri::Sampling& sampling);

/// Convolves each image with its frame's kernel, which is given by its real DFT on the NUFFT's
/// grid.
LinearOperator<float> toeplitz(const float* kernels, const Volumes& images, mri::Frames frames);

}  // namespace operators

}  // namespace lockstep::gpu
