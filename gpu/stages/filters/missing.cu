#include "gpu/base/each.cuh"
#include "gpu/stages/filters/missing.hpp"

namespace lockstep::gpu {

template <class T>
void Missing<T>::fill(Index reach, T* out, const LaunchProgress& progress) const {
  each_voxel(
      "filling in", shape,
      [=, self = *this] __device__(Index i, const Voxel& at) {
        double sum = 0;
        int count = 0;
        const auto add = [&](int dz, int dy, int dx) {
          const Voxel near{at.volume, at.z + dz, at.y + dy, at.x + dx};
          if (min(near.z, min(near.y, near.x)) < 0 || !is_within(self.shape, near)) return;
          const T value = self.in[offset_of(self.shape, near)];
          if (!isfinite(value)) return;
          sum += value;
          ++count;
        };
        for (int steps = 1; isnan(self.in[i]) && count == 0 && steps <= reach; ++steps) {
          for (int k = 0; k < 9; ++k) add(0, steps * (k / 3 - 1), steps * (k % 3 - 1));
          add(-steps, 0, 0);
          add(steps, 0, 0);
        }
        out[i] = isnan(self.in[i]) ? static_cast<T>(sum / max(count, 1)) : self.in[i];
      },
      progress);
}

template <class T>
void Missing<T>::restore(T* out) const {
  tabulate("restoring NaN", out, shape.size(), [out, values = in] __device__(Index i) {
    return isnan(values[i]) ? values[i] : out[i];
  });
}

template struct Missing<float>;
template struct Missing<double>;

}  // namespace lockstep::gpu
