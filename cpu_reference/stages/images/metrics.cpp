#include <array>

#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/finite_values.hpp"
#include "cpu_reference/stages/images/volumes.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

/// The SSIM of the windows that start at `a` and `b`. Their first values are subtracted, so that an
/// offset costs the covariances no digits.
template <class W>
W similarity(const W* a, const W* b, const Volumes& shape, W range) {
  constexpr Index side = 7;
  const Index lines = shape.dimensions == 3 ? side * side : side;
  std::array<W, 4> sums{};
  for (Index line = 0; line < lines; ++line) {
    const Index first = (line / side * shape.height + line % side) * shape.width;
    for (Index i = first; i < first + side; ++i) {
      const W x = a[i] - a[0];
      const W y = b[i] - b[0];
      sums = {sums[0] + x, sums[1] + y, sums[2] + x * x + y * y, sums[3] + x * y};
    }
  }
  const auto count = static_cast<W>(lines * side);
  const W mean_a = a[0] + sums[0] / count;
  const W mean_b = b[0] + sums[1] / count;
  const W variances = (sums[2] - (sums[0] * sums[0] + sums[1] * sums[1]) / count) / (count - 1);
  const W covariance = (sums[3] - sums[0] * sums[1] / count) / (count - 1);
  const W c1 = range * range / 10000;
  return (2 * mean_a * mean_b + c1) / (mean_a * mean_a + mean_b * mean_b + c1) *
         ((2 * covariance + 9 * c1) / (variances + 9 * c1));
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
    scores[i] =
        similarity(&result[offset_of(shape, at)], &truth[offset_of(shape, at)], shape, range);
  });
  store_number(task, "ssim",
               sum_of(windows.size(), [&](Index i) { return scores[i]; }) / windows.size());
}

}  // namespace

void metrics(HostTask& task) {
  with_wide_precision(task, [&]<class W>(W) { score<W>(task); });
}

}  // namespace lockstep::cpu
