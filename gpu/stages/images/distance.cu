// Along each axis in turn, each pixel finds the one that gives it the least squared distance. That
// place never moves backwards along a line (Aggarwal et al. 1987), so ever finer grids of pixels
// search only between their neighbours' places, and a line of n takes at most n log n steps.

#include <bit>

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
  const DeviceBuffer<int> found(mask.count);
  float* from = shape.dimensions == 2 ? out : spare.data();
  float* to = shape.dimensions == 2 ? spare.data() : out;
  tabulate("starting distances", from, mask.count, [=] __device__(Index i) {
    return value_at(mask, i) != 0 ? static_cast<float>(diagonal) : 0.0F;
  });
  for (int axis = 0; axis < shape.dimensions; ++axis, std::swap(from, to)) {
    for (Index step = std::bit_floor(static_cast<std::uint64_t>(lengths[axis])); step > 0;
         step /= 2) {
      Volumes chosen = shape;
      (axis == 0   ? chosen.width
       : axis == 1 ? chosen.height
                   : chosen.depth) = (lengths[axis] / step + 1) / 2;
      each_voxel(
          "spreading distances", chosen,
          [=, size = static_cast<float>(sizes[axis]), places = found.data()] __device__(Index,
                                                                                        Voxel at) {
            const auto own =
                static_cast<int>(step * (2 * axis_at(chosen, at, axis).position + 1) - 1);
            (axis == 0 ? at.x : axis == 1 ? at.y : at.z) = own;
            const Index i = offset_of(shape, at);
            const AxisPosition view = axis_at(shape, at, axis);
            const int low = own < step ? 0 : places[i - step * view.stride];
            const int high =
                own + step < view.length ? places[i + step * view.stride] : view.length - 1;
            float least = INFINITY;
            int best = low;
            for (const int direction : {-1, 1}) {
              for (int place = direction < 0 ? min(own, high) : max(own + 1, low);
                   place >= low && place <= high; place += direction) {
                const float way = static_cast<float>(place - own) * size;
                if (way * way >= least) break;
                if (const float square = from[i + (place - own) * view.stride] + way * way;
                    square < least)
                  least = square, best = place;
              }
            }
            places[i] = best;
            to[i] = axis + 1 == shape.dimensions ? sqrtf(least) : least;
          },
          progress);
    }
  }
}

}  // namespace lockstep::gpu
