#pragma once

#include "core/stages/images/volumes.hpp"
#include "gpu/array/line_fft.hpp"
#include "gpu/base/progress.hpp"
#include "gpu/operators/gridding.hpp"

namespace lockstep::gpu {

/// Parallel projection by the Fourier slice theorem, and its transpose. Values that are not finite
/// count as 0, and a slice's bits do not depend on the others. Copies share the tables.
class FourierSlices {
 public:
  /// There is a spoke for each view, in their order. Both directions multiply by `scale`.
  FourierSlices(std::vector<Spoke> spokes, Index columns, const Volumes& slices, double scale);

  void project(const float* volume, float* scan, const LaunchProgress& progress) const;
  void backproject(const float* scan, float* volume, const LaunchProgress& progress) const;

  /// What the kernels take.
  struct Tables {
    Spokes spokes;
    const Complex<float>* factors;  ///< The shift and the blur of each spoke's frequencies.
    const float* row_gains;
    const float* column_gains;
    int rows;
    int columns;
    int height;
    int width;
  };

 private:
  /// How many slices are transformed together.
  [[nodiscard]] int batch() const;

  int length_;
  DeviceBuffer<Spoke> spokes_;
  DeviceBuffer<Complex<float>> factors_;
  DeviceBuffer<float> row_gains_;
  DeviceBuffer<float> column_gains_;
  LineFft real_;
  LineFft complex_;
  Tables tables_;
};

}  // namespace lockstep::gpu
