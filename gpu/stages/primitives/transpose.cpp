#include "gpu/stages/primitives/transpose.hpp"

#include "core/stages/primitives/definitions.hpp"
#include "gpu/array/reorder.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void transpose_input(Task& task, const ArraySpec& seen, const std::vector<int>& order) {
  const ArraySpec result = transpose(seen, order);
  std::vector<Stride> axes(order.size());
  for (int axis = 0; axis < result.rank(); ++axis) {
    axes[axis] = {result.extent(axis), seen.stride(order[axis]), result.stride(axis)};
  }
  reorder(task.input_as("input", result.dtype), task.output_memory(), size_of(result.dtype), axes);
}

void transpose(Task& task) {
  transpose_input(task, task.spec(), primitives::axis_order(task.spec(), task.parameters()));
}

}  // namespace lockstep::gpu
