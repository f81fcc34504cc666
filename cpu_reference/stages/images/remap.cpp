#include "cpu_reference/stages/images/remap.hpp"

#include <cstring>

#include "core/stages/images/definitions.hpp"
#include "cpu_reference/border.hpp"
#include "cpu_reference/stages/images/volumes.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void remap(HostTask& task, const std::vector<images::AxisMap>& maps) {
  const ArraySpec& from = task.input().spec();
  const ArraySpec& to = task.outputs[0].spec();

  const Border border = task.parameters().has("border") ? border_of(task) : Border::constant;
  const Index bytes = size_of(from.dtype);
  const std::byte* in = task.input().memory().bytes().data();
  std::byte* out = task.outputs[0].memory().bytes().data();
  if (maps.empty()) return void(std::memcpy(out, in, bytes));
  const auto source = [&](int axis, Index i) {
    return source_index(maps[axis].first + maps[axis].step * i, from.extent(axis), border);
  };
  const int last = to.rank() - 1;
  const Index width = to.extent(last);
  const Shape columns = tabulate(width, [&](Index x) { return source(last, x); });
  parallel_ranges(to.size() / width, 64, task.monitor, [&](Range rows) {
    for (Index row = rows.from; row < rows.to; ++row) {
      const Shape position = to.position(row * width);
      Index start = 0;
      for (int axis = 0; axis < last && start >= 0; ++axis) {
        const Index index = source(axis, position[axis]);
        start = index < 0 ? -1 : start + index * from.stride(axis);
      }
      for (Index x = 0; x < width; ++x) {
        std::byte* element = out + (row * width + x) * bytes;
        if (start < 0 || columns[x] < 0) {
          std::memset(element, 0, bytes);
        } else {
          std::memcpy(element, in + (start + columns[x]) * bytes, bytes);
        }
      }
    }
  });
}

}  // namespace lockstep::cpu
