#include "gpu/base/each.cuh"
#include "gpu/stages/ct/wavelet_stripes.hpp"

namespace lockstep::gpu {
namespace {

/// Daubechies' squared response is the chance that a coin which shows heads with probability
/// cos^2(pi f) does so `order` times or more in 2 order - 1 throws.
__device__ double daubechies(double frequency, int order) {
  const double heads = power(cospi(frequency));
  double sum = 0;
  double ways = 1;
  for (int tails = 0; tails < order; ++tails) {
    sum += ways * pow(heads, 2 * order - 1 - tails) * pow(1 - heads, tails);
    ways = ways * (2 * order - 1 - tails) / (tails + 1);
  }
  return sum;
}

}  // namespace

void stripe_gains(const Volumes& mirrored, int levels, int order, double sigma, float* gains) {
  each_voxel(
      "building the filter", mirrored.half_spectrum(), [=] __device__(Index i, const Voxel& at) {
        const double cycles = static_cast<double>(min(Index{at.y}, mirrored.height - at.y));
        const double steady = exp(-power(cycles / sigma) / 8);
        double across = 1, down = 1, detail = 0;
        for (int level = 0; steady > 0 && level < levels; ++level) {
          const double low =
              daubechies(ldexp(at.x / static_cast<double>(mirrored.width), level), order);
          down *= daubechies(ldexp(cycles / static_cast<double>(mirrored.height), level), order);
          detail += across * (1 - low) * down;
          across *= low;
        }
        gains[i] = static_cast<float>((1 - steady * detail) / static_cast<double>(mirrored.size()));
      });
}

void mirror_sinograms(Scan scan, Index first_row, const Volumes& shape, float* mirrored) {
  tabulate_voxels("mirroring", mirrored, shape, [=] __device__(Index, const Voxel& at) {
    const Index view = min(Index{at.y}, 2 * scan.views - 1 - at.y);
    const Index row = min(first_row + at.volume, scan.rows - 1);
    return zero_unless_finite(scan.values[(view * scan.rows + row) * scan.columns +
                                          min(Index{at.x}, 2 * scan.columns - 1 - at.x)]);
  });
}

void damp_stripes(const Volumes& shape, const float* gains, Complex<float>* spectra) {
  const Volumes half = shape.half_spectrum();
  tabulate_voxels("damping stripes", spectra, half, [=] __device__(Index i, const Voxel& at) {
    return spectra[i] * gains[at.y * half.width + at.x];
  });
}

void crop_sinograms(Scan scan, Index first_row, const Volumes& shape, const float* mirrored,
                    float* out) {
  each_voxel("cropping",
             {std::min(shape.count, scan.rows - first_row), 1, scan.views, scan.columns},
             [=] __device__(Index, const Voxel& at) {
               out[(at.y * scan.rows + first_row + at.volume) * scan.columns + at.x] =
                   mirrored[offset_of(shape, at)];
             });
}

}  // namespace lockstep::gpu
