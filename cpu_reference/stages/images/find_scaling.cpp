#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/finite_values.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void find_scaling(HostTask& task) {
  const auto [least, most] = finite_range(task.input(), task.monitor);
  images::Fractions fractions;
  with_real_type(task.input().spec().dtype, [&]<class T>(T) {
    for (const T value : task.input().values<T>()) {
      if (!(std::abs(value - std::trunc(value)) > 0)) continue;
      ++fractions.all;
      fractions.small += std::abs(value) < 1 ? 1 : 0;
    }
  });
  const auto [step, offset] = images::scaling_for(least, most, fractions, task.parameters());
  store_number(task, "step", step);
  store_number(task, "offset", offset);
}

}  // namespace lockstep::cpu
