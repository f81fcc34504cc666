#include <algorithm>

#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/filters/band.hpp"
#include "cpu_reference/stages/filters/weighted_means.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
LOCKSTEP_VECTORISED void add_bilateral_terms(const T* own, const T* other, T distance, T scale,
                                             Index count, T* sums, T* weights) {
#pragma omp simd
  for (Index x = 0; x < count; ++x) {
    const T difference = (other[x] - own[x]) * scale;
    const T weight = decay(distance + difference * difference);
    sums[x] += weight * other[x];
    weights[x] += weight;
  }
}

template <class T>
void bilateral_filter(HostTask& task) {
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Wide<T> sigma = task.parameters().real("sigma");
  const Index radius = std::max<Index>(1, std::lrint(1.5 * task.parameters().real("sigma")));
  const auto scale = static_cast<T>(std::sqrt(0.5L) / task.parameters().real("sigma_range"));
  each_band<T>(task, radius, [&](const RowBand<T>& band) {
    for (Index y = 0; y < band.rows; ++y) {
      WeightedMeans<T> means(band.width);
      each_offset(band.radius_z, radius, [&](Index dz, Index dy, Index dx) {
        const Index squares = dz * dz + dy * dy + dx * dx;
        if (squares > radius * radius) return;
        add_bilateral_terms(band.row(0, y), band.row(dz, y + dy) + dx,
                            static_cast<T>(squares / (2 * sigma * sigma)), scale, band.width,
                            means.sums.data(), means.weights.data());
      });
      means.write(&out[band.first + y * band.width]);
    }
  });
}

}  // namespace

void bilateral(HostTask& task) {
  with_precision(task, [&]<class T>(T) { bilateral_filter<T>(task); });
}

}  // namespace lockstep::cpu
