#include "core/images/stages.hpp"
#include "cpu_reference/images/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void find_scaling(HostTask& task) {
  const auto [least, most] = finite_range(task.input(), task.monitor);
  bool whole = true;
  with_real_type(task.input().spec().dtype, [&]<class T>(T) {
    whole = std::ranges::none_of(task.input().values<T>(),
                                 [](T value) { return std::abs(value - std::trunc(value)) > 0; });
  });
  const auto [step, offset] = images::scaling_for(least, most, whole, task.parameters());
  store_number(task, "step", step);
  store_number(task, "offset", offset);
}

}  // namespace lockstep::cpu
