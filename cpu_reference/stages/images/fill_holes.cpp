#include <deque>

#include "core/stages/images/stages.hpp"
#include "cpu_reference/places.hpp"
#include "cpu_reference/stages/images/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// Clears all of one volume that can be reached from its border.
template <class T>
void drain(const T* mask, std::uint8_t* out, const Volumes& shape, const Monitor& monitor) {
  std::fill_n(out, shape.voxels(), 1);
  std::deque<std::int32_t> open;
  const auto reach = [&](Index i) {
    if (mask[i] != 0 || out[i] == 0) return;
    out[i] = 0;
    open.push_back(static_cast<std::int32_t>(i));
  };
  for (Index i = 0; i < shape.voxels(); ++i) {
    if (is_on_border(shape, place_of(shape, i))) reach(i);
  }
  for (; !open.empty(); open.pop_front()) {
    const Index i = open.front();
    if (i % 65536 == 0) monitor.check();
    for (const AxisView& axis : axes_at(shape, place_of(shape, i))) {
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
      drain(&task.input().values<T>()[volume * shape.voxels()],
            &task.outputs[0].writable<std::uint8_t>()[volume * shape.voxels()], shape,
            task.monitor);
    });
  });
}

}  // namespace lockstep::cpu
