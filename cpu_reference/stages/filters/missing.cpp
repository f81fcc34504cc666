#include "cpu_reference/stages/filters/missing.hpp"

#include "core/stages/filters/definitions.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

/// The mean of the nearest values along the axes, and along the diagonals of its image; 0 with
/// none.
template <class T>
T nearest_values(std::span<const T> in, const filters::NanFill& filling, const VoxelIndex& at) {
  for (Index steps = 1; steps <= filling.reach; ++steps) {
    double sum = 0;
    double count = 0;
    for (Index k = 0; k < 11; ++k) {
      const VoxelIndex near =
          k < 9
              ? VoxelIndex{at.volume, at.z, at.y + steps * (k / 3 - 1), at.x + steps * (k % 3 - 1)}
              : VoxelIndex{at.volume, at.z + steps * (2 * k - 19), at.y, at.x};
      if (std::min({near.z, near.y, near.x}) < 0 || !is_within(filling.shape, near) ||
          !std::isfinite(in[offset_of(filling.shape, near)]))
        continue;
      sum += in[offset_of(filling.shape, near)];
      ++count;
    }
    if (count > 0) return static_cast<T>(sum / count);
  }
  return 0;
}

}  // namespace

void run_around_missing(HostTask& task, StageFunction filter) {
  const auto filling = filters::filling_of(task.call, specs_of(task.inputs));
  if (!filling || count_not_finite(task.input()) == 0) return filter(task);
  with_real_type(task.input().spec().dtype, [&]<class T>(T) {
    const Array given = task.input();
    const auto in = given.values<T>();
    Array filled(given.spec());
    each_voxel(filling->shape, {task.monitor.stop},
               [&, values = filled.writable<T>()](Index i, const VoxelIndex& at) {
                 values[i] = std::isnan(in[i]) ? nearest_values(in, *filling, at) : in[i];
               });
    task.inputs["input"] = filled;
    filter(task);
    if (!filling->restores) return;
    const auto out = task.outputs[0].writable<T>();
    each(std::ssize(in), [&](Index i) {
      if (std::isnan(in[i])) out[i] = in[i];
    });
  });
}

}  // namespace lockstep::cpu
