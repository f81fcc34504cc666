#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/volumes.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
void combine_bins(HostTask& task) {
  const auto in = task.input().values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Volumes from = volumes_of(task);
  const Index side = task.parameters().integer("factor");
  const Index deep = from.dimensions == 3 ? side : 1;
  const T divisor =
      task.parameters().choice("op") == "mean" ? static_cast<T>(deep * side * side) : 1;
  each_voxel(
      images::volumes_of(task.outputs[0].spec(), from.dimensions), task.monitor,
      [&](Index i, const VoxelIndex& at) {
        T sum = 0;
        for (Index z = at.z * deep; z < (at.z + 1) * deep; ++z) {
          for (Index y = at.y * side; y < (at.y + 1) * side; ++y) {
            for (const T value : in.subspan(offset_of(from, {at.volume, z, y, at.x * side}), side))
              sum += value;
          }
        }
        out[i] = static_cast<Stored<T>>(sum / divisor);
      });
}

}  // namespace

void bin(HostTask& task) {
  with_precision(task, [&]<class T>(T) { combine_bins<T>(task); });
}

}  // namespace lockstep::cpu
