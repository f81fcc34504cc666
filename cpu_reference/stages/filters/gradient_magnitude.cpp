#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/filters/band.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
LOCKSTEP_VECTORISED void sobel_rows(const RowBand<T>& band, Stored<T>* out) {
  const Index width = band.width;
  Vector<T> slopes(3 * width);
  T* along_x = slopes.data();
  T* along_y = along_x + width;
  T* along_z = along_y + width;
  for (Index y = 0; y < band.rows; ++y) {
    std::ranges::fill(slopes, 0);
    for (Index dz = -band.radius_z; dz <= band.radius_z; ++dz) {
      const T* above = band.row(dz, y - 1);
      const T* own = band.row(dz, y);
      const T* below = band.row(dz, y + 1);
      const T weight = dz == 0 && band.radius_z > 0 ? 2 : 1;
      const auto down = [=](Index x) { return above[x] + 2 * own[x] + below[x]; };
      const auto across = [](const T* row, Index x) {
        return row[x - 1] + 2 * row[x] + row[x + 1];
      };
#pragma omp simd
      for (Index x = 0; x < width; ++x) {
        along_x[x] += weight * (down(x + 1) - down(x - 1));
        along_y[x] += weight * (across(below, x) - across(above, x));
      }
      for (Index x = 0; dz != 0 && x < width; ++x)
        along_z[x] += static_cast<T>(dz) * (down(x - 1) + 2 * down(x) + down(x + 1));
    }
    for (Index x = 0; x < width; ++x)
      out[y * width + x] = static_cast<Stored<T>>(
          std::sqrt(squared(along_x[x]) + squared(along_y[x]) + squared(along_z[x])));
  }
}

}  // namespace

void gradient_magnitude(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const auto out = task.outputs[0].writable<Stored<T>>();
    each_band<T>(task, 1, [&](const RowBand<T>& band) { sobel_rows(band, &out[band.first]); });
  });
}

}  // namespace lockstep::cpu
