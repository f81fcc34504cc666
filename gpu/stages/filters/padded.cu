// Filters over a neighbourhood. A thread takes one pixel, and reads a padded copy through the
// cache.

#include <cmath>
#include <numbers>

#include "gpu/base/order.cuh"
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
__device__ T patch_distance(const Neighbourhood<T>& near, const T* a, const T* b, int radius,
                            T scale) {
  const int deep = min(radius, near.radius_z);
  T sum = 0;
  for (int dz = -deep; dz <= deep; ++dz) {
    for (int dy = -radius; dy <= radius; ++dy) {
      const Index row = near.step(dz, dy);
      for (int dx = -radius; dx <= radius; ++dx) {
        const T difference = (a[row + dx] - b[row + dx]) * scale;
        sum += difference * difference;
      }
    }
  }
  return sum;
}

template <class T>
void copy_with_border(const T* in, T* out, Images images, Volumes outer, int radius) {
  tabulate_voxels("padding", out, outer, [=] __device__(Index, const Voxel& at) {
    const Index z = fold(at.z - images.along_z(radius), images.depth, images.border);
    const Index y = fold(at.y - radius, images.height, images.border);
    const Index x = fold(at.x - radius, images.width, images.border);
    return (z | y | x) < 0
               ? T{0}
               : in[((at.volume * images.depth + z) * images.height + y) * images.width + x];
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
void Padded<T>::ball_extreme(T* out, bool greatest, const LaunchProgress& progress) const {
  const Key<T> flip = greatest ? ~Key<T>{0} : 0;
  each_voxel(
      "taking extremes", inner,
      [=, near = Neighbourhood(*this)] __device__(Index i, const Voxel& at) {
        Key<T> least = ~Key<T>{0};
        within_ball(near, near.around(at),
                    [&](int, T value) { least = min(least, to_key(value) ^ flip); });
        out[i] = from_key(least ^ flip);
      },
      progress);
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

template <class T>
void Padded<T>::nonlocal_means(T* out, int patch_radius, double noise, double strength,
                               const LaunchProgress& progress) const {
  const auto scale =
      static_cast<T>(std::pow(2 * patch_radius + 1, -0.5 * inner.dimensions) / (strength * noise));
  const auto expected = static_cast<T>(2 / (strength * strength));
  const int reach = radius - patch_radius;
  each_voxel(
      "comparing patches", inner,
      [=, near = Neighbourhood(*this)] __device__(Index i, const Voxel& at) {
        const T* own = near.around(at);
        const int deep = min(reach, near.radius_z);
        T sum = 0;
        T weights = 0;
        for (int dz = -deep; dz <= deep; ++dz) {
          for (int dy = -reach; dy <= reach; ++dy) {
            for (int dx = -reach; dx <= reach; ++dx) {
              const T* other = own + near.step(dz, dy, dx);
              const T excess = patch_distance(near, own, other, patch_radius, scale) - expected;
              const T weight = excess <= 0 ? 1 : exp(-excess);
              sum += weight * *other;
              weights += weight;
            }
          }
        }
        out[i] = sum / weights;
      },
      progress);
}

template struct Padded<float>;
template struct Padded<double>;

}  // namespace lockstep::gpu
