#include "gpu/base/each.cuh"
#include "gpu/stages/ct/circular_mask.hpp"

namespace lockstep::gpu {

template <class T>
void blank_outside(const T* in, const Volumes& shape, double diameter, T value, T* out) {
  tabulate_voxels("blanking", out, shape,
                  [=, squared = diameter * diameter] __device__(Index i, const Voxel& at) {
                    const Index x = 2 * at.x + 1 - shape.width;
                    const Index y = 2 * at.y + 1 - shape.height;
                    return static_cast<double>(x * x + y * y) <= squared ? in[i] : value;
                  });
}

template void blank_outside(const float*, const Volumes&, double, float, float*);
template void blank_outside(const double*, const Volumes&, double, double, double*);

}  // namespace lockstep::gpu
