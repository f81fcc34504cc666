// Filters over a neighbourhood. A thread takes one pixel, and reads a padded copy through the
// cache.

#include <cmath>
#include <numbers>

#include "gpu/stages/filters/padded.cuh"

namespace lockstep::gpu {
namespace {

/// Calls `visit` with the squared distance and the value of each pixel within the radius.
template <class T, class Visit>
__device__ void within_ball(const Neighbourhood<T>& near, const T* own, Visit visit) {
  for (int dz = -near.radius_z; dz <= near.radius_z; ++dz) {
    for (int dy = -near.radius; dy <= near.radius; ++dy) {
      const int left = near.radius * near.radius - dz * dz - dy * dy;
      if (left < 0) continue;
      const auto reach = static_cast<int>(sqrtf(static_cast<float>(left)));
      const T* row = own + near.step(dz, dy);
      for (int dx = -reach; dx <= reach; ++dx) visit(dz * dz + dy * dy + dx * dx, row[dx]);
    }
  }
}

template <class T>
void copy_with_border(const T* in, T* out, Images images, Volumes outer, int radius) {
  tabulate_voxels("padding", out, outer, [=] __device__(Index, const Voxel& at) {
    return value_with_border(in, images, radius, at);
  });
}

}  // namespace

template <class T>
Padded<T>::Padded(const T* in, Images images, int reach)
    : radius(reach),
      inner(images),
      outer{images.count, images.depth + 2 * images.along_z(reach), images.height + 2 * reach,
            images.width + 2 * reach, images.dimensions},
      values(outer.size()) {
  copy_with_border(in, values.data(), images, outer, radius);
}

template <class T>
void Padded<T>::sobel(T* out) const {
  tabulate_voxels(
      "finding edges", out, inner,
      [near = Neighbourhood(*this)] __device__(Index, const Voxel& at) {
        T slope[3] = {};
        for (int dz = -near.radius_z; dz <= near.radius_z; ++dz) {
          T plane = 0;  // Summed apart, so that two equal planes cancel exactly.
#pragma unroll
          for (int dy = -1; dy <= 1; ++dy) {
            const T* row = near.around(at) + near.step(dz, dy);
            const T smooth = row[-1] + 2 * row[0] + row[1];
            const int deep = 1 + near.radius_z - abs(dz);
            slope[0] += static_cast<T>(deep * (2 - abs(dy))) * (row[1] - row[-1]);
            if (dy != 0) slope[1] += static_cast<T>(deep * dy) * smooth;
            plane += static_cast<T>(2 - abs(dy)) * smooth;
          }
          if (dz != 0) slope[2] += static_cast<T>(dz) * plane;
        }
        return static_cast<T>(sqrt(power(slope[0]) + power(slope[1]) + power(slope[2])));
      });
}

template <class T>
void Padded<T>::bilateral(T* out, double sigma, double sigma_range,
                          const LaunchProgress& progress) const {
  const auto far = static_cast<T>(0.5 / (sigma * sigma));
  const auto unlike = static_cast<T>(1 / (std::numbers::sqrt2 * sigma_range));
  each_voxel(
      "filtering by likeness", inner,
      [=, near = Neighbourhood(*this)] __device__(Index i, const Voxel& at) {
        const T* own = near.around(at);
        T sum = 0;
        T weights = 0;
        within_ball(near, own, [&](int distance, T value) {
          const T difference = (value - *own) * unlike;
          const T weight = exp(-(static_cast<T>(distance) * far + difference * difference));
          sum += weight * value;
          weights += weight;
        });
        out[i] = sum / weights;
      },
      progress);
}

template struct Padded<float>;
template struct Padded<double>;

}  // namespace lockstep::gpu
