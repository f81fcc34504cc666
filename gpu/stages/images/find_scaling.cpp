#include "core/stages/images/definitions.hpp"
#include "gpu/array/algorithms.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/value_range.hpp"

namespace lockstep::gpu {

void find_scaling(Task& task) {
  const auto [least, most] = finite_range(task);
  const auto [all, small] =
      count_fractions(real_array_of(task, "input", storage_of(task.call().precision)));
  const auto [step, offset] = images::scaling_for(least, most, {all, small}, task.parameters());
  task.set("step", {step});
  task.set("offset", {offset});
}

}  // namespace lockstep::gpu
