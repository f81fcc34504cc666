#include "gpu/base/each.cuh"
#include "gpu/stages/filters/estimate_noise.hpp"

namespace lockstep::gpu {

template <class T>
double roughness(const T* in, Volumes images) {
  const Volumes inner{images.count, 1, images.height - 2, images.width - 2};
  const Totals total =
      sum_voxels("estimating noise", inner, [=] __device__(Index, const Voxel& at) {
        double sum = 0;
        for (int dy = 0; dy < 3; ++dy) {
          const T* row = in + offset_of(images, {at.volume, 0, at.y + dy, at.x});
          sum += (dy == 1 ? -2 : 1) * (double{row[0]} - 2.0 * row[1] + row[2]);
        }
        return isfinite(sum) ? Totals{fabs(sum), 1} : Totals{};
      }).front();
  return quotient(total.first, total.second);
}

template double roughness(const float*, Volumes);
template double roughness(const double*, Volumes);

}  // namespace lockstep::gpu
