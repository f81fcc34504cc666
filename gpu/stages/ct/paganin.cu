#include <algorithm>

#include "gpu/base/each.cuh"
#include "gpu/stages/ct/paganin.hpp"

namespace lockstep::gpu {

void pad_frames(Scan scan, Index first, const Volumes& shape, float* padded) {
  tabulate_voxels("padding frames", padded, shape, [=] __device__(Index, const Voxel& at) {
    const Index row = at.y < (scan.rows + shape.height) / 2 ? min(Index{at.y}, scan.rows - 1) : 0;
    const Index column =
        at.x < (scan.columns + shape.width) / 2 ? min(Index{at.x}, scan.columns - 1) : 0;
    const float value =
        scan.values[(min(first + at.volume, scan.views - 1) * scan.rows + row) * scan.columns +
                    column];
    return isfinite(value) ? value : 1.0F;
  });
}

void apply_paganin_filter(const Volumes& shape, double across, double down,
                          Complex<float>* spectra) {
  const double x_gain = across / power(static_cast<double>(shape.width));
  const double y_gain = down / power(static_cast<double>(shape.height));
  tabulate_voxels(
      "softening", spectra, shape.half_spectrum(), [=] __device__(Index i, const Voxel& at) {
        const auto y = static_cast<float>(min(at.y, static_cast<int>(shape.height) - at.y));
        const auto x = static_cast<float>(at.x);
        return spectra[i] *
               (1 / (static_cast<float>(shape.voxels()) * (1 + static_cast<float>(x_gain) * x * x +
                                                           static_cast<float>(y_gain) * y * y)));
      });
}

void crop_frames(Scan scan, Index first, const Volumes& shape, const float* padded, float* out) {
  tabulate_voxels("cropping frames", out + first * scan.rows * scan.columns,
                  {std::min(shape.count, scan.views - first), 1, scan.rows, scan.columns},
                  [=] __device__(Index, const Voxel& at) { return padded[offset_of(shape, at)]; });
}

}  // namespace lockstep::gpu
