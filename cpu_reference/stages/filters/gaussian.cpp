#include "cpu_reference/stages/filters/gaussian.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/stages/images/definitions.hpp"
#include "cpu_reference/border.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/volumes.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

/// out[x] = the sum over n, in order, of taps[n] lines[n][x]
template <class T, class S, class Out>
LOCKSTEP_VECTORISED void weigh_lines(const std::vector<T>& taps, const std::vector<const S*>& lines,
                                     Index width, Out* out) {
  constexpr Index run = 512;
  for (Index first = 0; first < width; first += run) {
    const Index count = std::min(run, width - first);
    std::array<T, run> held;
    T* sums = held.data();
    std::fill_n(sums, count, 0);
    std::size_t n = 0;
    for (; n + 4 <= taps.size(); n += 4) {
      const T a = taps[n], b = taps[n + 1], c = taps[n + 2], d = taps[n + 3];
      const S *p = lines[n] + first, *q = lines[n + 1] + first, *r = lines[n + 2] + first,
              *s = lines[n + 3] + first;
#pragma omp simd
      for (Index x = 0; x < count; ++x)
        sums[x] = sums[x] + a * p[x] + b * q[x] + c * r[x] + d * s[x];
    }
    for (; n < taps.size(); ++n) {
      const T a = taps[n];
      const S* p = lines[n] + first;
      for (Index x = 0; x < count; ++x) sums[x] += a * p[x];
    }
    std::copy_n(sums, count, out + first);
  }
}

template <class T>
std::vector<T> taps_for(double sigma) {
  return gaussian_taps<T>(sigma, static_cast<Index>(std::floor(4 * sigma + 0.5)));
}

/// Points at the lines around line `middle` of `count`, each `stride` apart.
template <class S>
void gather_lines(std::vector<const S*>& lines, const S* first, Index middle, Index count,
                  Index stride, Border border, const std::vector<S>& zeros) {
  for (Index n = 0; n < std::ssize(lines); ++n) {
    const Index line = source_index(middle + n - std::ssize(lines) / 2, count, border);
    lines[n] = line < 0 ? zeros.data() : first + line * stride;
  }
}

template <class T, class S>
void blur_images(const S* in, HostTask& task, const Monitor& monitor) {
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Volumes shape = volumes_of(task);
  const Border border = border_of(task);
  const std::vector<T> taps = taps_for<T>(task.parameters().real("sigma"));
  const Index radius = std::ssize(taps) / 2;
  const std::vector<S> zeros(shape.width);
  parallel_ranges(shape.rows(), 16, monitor, [&](Range rows) {
    std::vector<T> extended(shape.width + 2 * radius);
    T* down = &extended[radius];
    std::vector<const S*> lines(taps.size());
    std::vector<const T*> shifted(taps.size());
    std::iota(shifted.begin(), shifted.end(), extended.data());
    for (Index row = rows.from; row < rows.to; ++row) {
      const Index y = row % shape.height;
      gather_lines(lines, in + (row - y) * shape.width, y, shape.height, shape.width, border,
                   zeros);
      weigh_lines(taps, lines, shape.width, down);
      for (Index step = 1; step <= radius; ++step) {
        for (const Index x : {-step, shape.width - 1 + step}) {
          const Index source = source_index(x, shape.width, border);
          down[x] = source < 0 ? 0 : down[source];
        }
      }
      weigh_lines(taps, shifted, shape.width, &out[row * shape.width]);
    }
  });
}

template <class T>
void blur(HostTask& task) {
  const Stored<T>* in = task.input().values<Stored<T>>().data();
  const Volumes shape = volumes_of(task);
  if (shape.dimensions == 2) return blur_images<T>(in, task, task.monitor);
  const std::vector<T> taps =
      taps_for<T>(images::sigma_along_z(task.input().spec(), task.parameters()));
  const std::vector<Stored<T>> zeros(shape.width);
  std::vector<T> slices(shape.size());
  parallel_for(shape.rows(), task.monitor.part(0, 2), [&](Index row) {
    const VoxelIndex at = start_of_row(shape, row);
    std::vector<const Stored<T>*> lines(taps.size());
    gather_lines(lines, in + offset_of(shape, {at.volume, 0, at.y, 0}), at.z, shape.depth,
                 shape.height * shape.width, border_of(task), zeros);
    weigh_lines(taps, lines, shape.width, &slices[row * shape.width]);
  });
  blur_images<T>(slices.data(), task, task.monitor.part(1, 2));
}

}  // namespace

void gaussian(HostTask& task) {
  with_precision(task, [&]<class T>(T) { blur<T>(task); });
}

}  // namespace lockstep::cpu
