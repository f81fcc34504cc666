#include <array>

#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/finite_values.hpp"
#include "cpu_reference/stages/images/volumes.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

constexpr Index most_windows = 64;

/// The SSIM of `windows` windows along x, which start at `a` and `b`. Their first values are
/// subtracted, so that an offset costs the covariances no digits.
template <class W>
LOCKSTEP_VECTORISED void similarities(const W* a, const W* b, Index windows, const Volumes& shape,
                                      W range, W* __restrict out) {
  constexpr Index side = 7;
  const Index lines = shape.dimensions == 3 ? side * side : side;
  std::array<W, most_windows> sum_a{}, sum_b{}, squares{}, products{};
  for (Index line = 0; line < lines; ++line) {
    const Index first = (line / side * shape.height + line % side) * shape.width;
    for (Index k = 0; k < windows; ++k) {
      for (Index i = 0; i < side; ++i) {
        const W x = a[first + k + i] - a[k];
        const W y = b[first + k + i] - b[k];
        sum_a[k] += x;
        sum_b[k] += y;
        squares[k] = squares[k] + x * x + y * y;
        products[k] += x * y;
      }
    }
  }
  const auto count = static_cast<W>(lines * side);
  const W c1 = range * range / 10000;
  for (Index k = 0; k < windows; ++k) {
    const W mean_a = a[k] + sum_a[k] / count;
    const W mean_b = b[k] + sum_b[k] / count;
    const W variances =
        (squares[k] - (sum_a[k] * sum_a[k] + sum_b[k] * sum_b[k]) / count) / (count - 1);
    const W covariance = (products[k] - sum_a[k] * sum_b[k] / count) / (count - 1);
    out[k] = (2 * mean_a * mean_b + c1) / (mean_a * mean_a + mean_b * mean_b + c1) *
             ((2 * covariance + 9 * c1) / (variances + 9 * c1));
  }
}

template <class W>
void score(HostTask& task) {
  const Vector<W> result = load<W>(task, "input");
  const Vector<W> truth = load<W>(task, "truth");
  const auto [low, high] = finite_range(task.inputs.at("truth"));
  const W range = task.parameters().real("range", high - low);
  const Volumes shape = volumes_of(task);
  const W error = squared_norm(add(result, -1, truth));
  store_number(task, "nrmse", std::sqrt(error / squared_norm(truth)));
  store_number(task, "psnr", 10 * std::log10(range * range / (error / shape.size())));
  const Volumes windows{shape.count, shape.depth - shape.along_z(6), shape.height - 6,
                        shape.width - 6};
  Vector<W> scores(windows.size());
  each_voxel(windows, task.monitor, [&](Index i, const VoxelIndex& at) {
    if (at.x % most_windows != 0) return;
    similarities(&result[offset_of(shape, at)], &truth[offset_of(shape, at)],
                 std::min(most_windows, windows.width - at.x), shape, range, &scores[i]);
  });
  store_number(task, "ssim",
               sum_of(windows.size(), [&](Index i) { return scores[i]; }) / windows.size());
}

}  // namespace

void metrics(HostTask& task) {
  with_wide_precision(task, [&]<class W>(W) { score<W>(task); });
}

}  // namespace lockstep::cpu
