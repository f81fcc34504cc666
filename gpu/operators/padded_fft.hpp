#pragma once

#include <vector>

#include "core/stages/mri/trajectory.hpp"
#include "gpu/array/line_fft.hpp"

namespace lockstep::gpu {

/// The unnormalised DFT of images that are padded to a grid, with their middle pixel first. An axis
/// is padded only as it is transformed. Copies share the tables.
class PaddedFft {
 public:
  /// With `for_gridding`, the images are divided by the transform of the gridding kernel.
  PaddedFft(const Volumes& image, const Volumes& grid, bool for_gridding);

  void forward(const Complex<float>* images, Index count, Complex<float>* grids) const;
  void adjoint(const Complex<float>* grids, Index count, Complex<float>* images) const;

  /// Multiplies the spectra of the images from `first` on by their frames' kernels, and takes the
  /// inverse transform. The whole spectra are never stored. `out` may be `images`.
  void filter(const Complex<float>* images, Index first, Index count, const float* kernels,
              mri::Frames frames, Complex<float>* out) const;

  /// The transform along one axis. An image is [line][pixel] before it and [frequency][line] after
  /// it, so the next axis comes last, and in the end the axes are in their order again.
  struct Pass {
    int size;
    int length;
    Index lines;
    const float* gains;
  };

 private:
  using Values = DeviceBuffer<Complex<float>>;

  /// The first `passes` passes, and their adjoints. The last writes to `out`.
  void expand(const Complex<float>* in, Index count, int passes, Complex<float>* out) const;
  void shrink(const Complex<float>* in, Index count, int passes, Complex<float>* out) const;

  std::vector<Pass> passes_;
  std::vector<LineFft> ffts_;
  std::vector<DeviceBuffer<float>> gains_;
};

}  // namespace lockstep::gpu
