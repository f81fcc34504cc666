#include "gpu/operators/gradient.cuh"
#include "gpu/operators/gradient.hpp"

namespace lockstep::gpu {

template <class E>
void Differences<E>::forward(const E* image, Volumes shape, E* field) {
  each_voxel("taking differences", shape, [=] __device__(Index i, const Voxel& at) {
    for (int axis = 0; axis < shape.dimensions; ++axis)
      field[axis * shape.size() + i] = difference_at(image, shape, i, at, axis);
  });
}

template <class E>
void Differences<E>::adjoint(const E* field, Volumes shape, E* image) {
  tabulate_voxels("taking a divergence", image, shape, [=] __device__(Index i, const Voxel& at) {
    return negative_divergence_at(field, shape, i, at);
  });
}

template struct Differences<float>;
template struct Differences<double>;
template struct Differences<Complex<float>>;

}  // namespace lockstep::gpu
