// Along each axis in turn, a thread looks outwards until nothing further could be nearer. So the
// work grows with the objects' radius.

#include "gpu/array/real_array.cuh"
#include "gpu/base/each.cuh"
#include "gpu/stages/images/distance.hpp"

namespace lockstep::gpu {

void measure_distances(RealArray mask, Volumes shape, std::array<double, 3> sizes, float* out,
                       const LaunchProgress& progress) {
  const std::array lengths{shape.width, shape.height, shape.depth};
  double diagonal = 0;
  for (int axis = 0; axis < shape.dimensions; ++axis)
    diagonal += power(static_cast<double>(lengths[axis]) * sizes[axis]);
  const DeviceBuffer<float> spare(mask.count);
  float* from = shape.dimensions == 2 ? out : spare.data();
  float* to = shape.dimensions == 2 ? spare.data() : out;
  tabulate("starting distances", from, mask.count, [=] __device__(Index i) {
    return value_at(mask, i) != 0 ? static_cast<float>(diagonal) : 0.0F;
  });
  for (int axis = 0; axis < shape.dimensions; ++axis, std::swap(from, to)) {
    each_voxel(
        "spreading distances", shape,
        [=, size = static_cast<float>(sizes[axis])] __device__(Index i, const Voxel& at) {
          const AxisPosition view = axis_at(shape, at, axis);
          float least = from[i];
          for (int k = 1; k < view.length; ++k) {
            const float square = (static_cast<float>(k) * size) * (static_cast<float>(k) * size);
            if (square >= least) break;
            if (k <= view.position) least = fminf(least, from[i - k * view.stride] + square);
            if (view.position + k < view.length)
              least = fminf(least, from[i + k * view.stride] + square);
          }
          to[i] = axis + 1 == shape.dimensions ? sqrtf(least) : least;
        },
        progress);
  }
}

}  // namespace lockstep::gpu
