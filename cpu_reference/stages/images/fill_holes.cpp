#include <algorithm>
#include <deque>

#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

/// Clears all of one volume that can be reached from its border.
template <class T>
void flood_from_border(const T* mask, std::uint8_t* out, const Volumes& shape,
                       const Monitor& monitor) {
  std::fill_n(out, shape.voxels(), 1);
  std::deque<std::int32_t> queue;
  const auto reach = [&](Index i) {
    if (mask[i] != 0 || out[i] == 0) return;
    out[i] = 0;
    queue.push_back(static_cast<std::int32_t>(i));
  };
  for (Index i = 0; i < shape.voxels(); ++i) {
    if (is_on_border(shape, voxel_at(shape, i))) reach(i);
  }
  for (; !queue.empty(); queue.pop_front()) {
    const Index i = queue.front();
    if (i % 65536 == 0) monitor.check();
    for (const AxisView& axis : axes_at(shape, voxel_at(shape, i))) {
      if (axis.position > 0) reach(i - axis.stride);
      if (axis.position + 1 < axis.length) reach(i + axis.stride);
    }
  }
}

}  // namespace

void fill_holes(HostTask& task) {
  const Volumes shape = images::volumes_of(task.input().spec(), task.parameters());
  with_type(task.input().spec().dtype, [&]<class T>(T) {
    parallel_for(shape.count, task.monitor, [&](Index volume) {
      flood_from_border(&task.input().values<T>()[volume * shape.voxels()],
                        &task.outputs[0].writable<std::uint8_t>()[volume * shape.voxels()], shape,
                        task.monitor);
    });
  });
}

}  // namespace lockstep::cpu
