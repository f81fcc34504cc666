#include <algorithm>

#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/filters/band.hpp"
#include "cpu_reference/stages/filters/weighted_means.hpp"
#include "cpu_reference/stages/images/volumes.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
struct PatchWeighting {
  Index radius;
  T scale;    ///< The factor of each difference, before it is squared and summed.
  T allowed;  ///< The part of that sum which noise explains, and which is taken off.
};

/// Adds the neighbours at one offset to the means of a whole band.
template <class T>
LOCKSTEP_VECTORISED void add_by_patches(const RowBand<T>& band, const PatchWeighting<T> patches,
                                        Index offset, WeightedMeans<T>& means) {
  const Index side = 2 * patches.radius + 1;
  const Index width = band.width;
  const Index wide = width + side - 1;
  const Index deep = std::min(band.radius_z, patches.radius);
  std::vector<T> squares((band.rows + side - 1) * wide);
  for (Index dz = -deep; dz <= deep; ++dz) {
    for (Index y = 0; y < band.rows + side - 1; ++y) {
      const T* own = band.row(dz, y - patches.radius) - patches.radius;
      for (Index x = 0; x < wide; ++x) {
        const T difference = (own[x + offset] - own[x]) * patches.scale;
        squares[y * wide + x] += difference * difference;
      }
    }
  }
  std::vector<T> columns(wide);
  std::vector<T> total(width);
  for (Index y = 0; y < band.rows; ++y) {
    std::copy_n(&squares[y * wide], wide, columns.begin());
    for (Index k = 1; k < side; ++k) {
      for (Index x = 0; x < wide; ++x) columns[x] += squares[(y + k) * wide + x];
    }
    std::ranges::fill(total, -patches.allowed);
    for (Index k = 0; k < side; ++k) {
      for (Index x = 0; x < width; ++x) total[x] += columns[x + k];
    }
    const T* other = band.row(0, y) + offset;
    const T* excess = total.data();
    T* sums = &means.sums[y * width];
    T* weights = &means.weights[y * width];
#pragma omp simd
    for (Index x = 0; x < width; ++x) {
      const T weight = decay((excess[x] + std::abs(excess[x])) / 2);
      sums[x] += weight * other[x];
      weights[x] += weight;
    }
  }
}

template <class T>
void blur_by_patches(HostTask& task) {
  const auto out = task.outputs[0].writable<Stored<T>>();
  const long double noise = task.parameters().real("noise");
  const long double strength = task.parameters().real("strength");
  if (noise == 0) return void(std::ranges::copy(task.input().values<Stored<T>>(), out.begin()));
  const Index side = task.parameters().integer("patch");
  const long double pixels = std::pow(side, volumes_of(task).dimensions);
  const PatchWeighting<T> patches{side / 2,
                                  static_cast<T>(1 / (strength * noise * std::sqrt(pixels))),
                                  static_cast<T>(2 / (strength * strength))};
  const Index reach = task.parameters().integer("window") / 2;
  each_band<T>(task, reach + patches.radius, [&](const RowBand<T>& band) {
    WeightedMeans<T> means(band.rows * band.width);
    each_offset(std::min(band.radius_z, reach), reach, [&](Index dz, Index dy, Index dx) {
      task.monitor.check();
      add_by_patches(band, patches, band.row(dz, dy) + dx - band.row(0, 0), means);
    });
    means.write(&out[band.first]);
  });
}

}  // namespace

void nonlocal_means(HostTask& task) {
  with_precision(task, [&]<class T>(T) { blur_by_patches<T>(task); });
}

}  // namespace lockstep::cpu
