#include "gpu/base/each.cuh"
#include "gpu/operators/wavelets.hpp"

namespace lockstep::gpu {
namespace {

/// The element `step` further along each axis whose bit is set in `corner`, around the edges.
__device__ Index corner_of(const Volumes& shape, Index i, const Voxel& at, int corner, int step) {
  for (int axis = 0; corner >> axis != 0; ++axis) {
    const AxisPosition view = axis_at(shape, at, axis);
    if ((corner >> axis & 1) != 0)
      i += ((view.position + step % view.length + view.length) % view.length - view.position) *
           view.stride;
  }
  return i;
}

__device__ float haar_weight(int band, int corner, int count) {
  return (__popc(band & corner) % 2 == 0 ? 1.0F : -1.0F) / static_cast<float>(count);
}

}  // namespace

void analyse_wavelets(const Complex<float>* image, Volumes shape, int step, double amount,
                      Complex<float>* bands) {
  each_voxel("taking wavelets", shape,
             [=, count = 1 << shape.dimensions] __device__(Index i, const Voxel& at) {
               Complex<float> corners[8];
               for (int corner = 0; corner < count; ++corner)
                 corners[corner] = image[corner_of(shape, i, at, corner, step)];
               for (int band = 0; band < count; ++band) {
                 Complex<float> sum;
                 for (int corner = 0; corner < count; ++corner)
                   sum += corners[corner] * haar_weight(band, corner, count);
                 bands[band * shape.size() + i] = band == 0 ? sum : soft_thresholded(sum, amount);
               }
             });
}

void synthesise_wavelets(const Complex<float>* bands, Volumes shape, int step,
                         Complex<float>* image) {
  each_voxel("adding wavelets", shape,
             [=, count = 1 << shape.dimensions] __device__(Index i, const Voxel& at) {
               Complex<float> sum;
               for (int corner = 0; corner < count; ++corner) {
                 const Complex<float>* cell = bands + corner_of(shape, i, at, corner, -step);
                 for (int band = count - 1; band >= 0; --band)
                   sum += cell[band * shape.size()] * haar_weight(band, corner, count);
               }
               image[i] = sum;
             });
}

}  // namespace lockstep::gpu
