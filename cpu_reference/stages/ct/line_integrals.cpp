#include <utility>

#include "core/stages/ct/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void line_integrals(HostTask& task) {
  const ct::ScanQuantity holds = ct::what_it_holds(specs_of(task.inputs), task.parameters());
  task.counts = {{"dead_pixels", 0}, {"floored", 0}, {"not_finite", 0}};
  if (holds == ct::ScanQuantity::line_integrals || holds == ct::ScanQuantity::unsure) {
    task.counts["not_finite"] = count_not_finite(task.input());
    return with_precision(task, [&]<class T>(T) {
      const Vector<T> values = finite_input<T>(task);
      const auto largest = static_cast<double>(std::ranges::max(values));
      if (holds == ct::ScanQuantity::unsure && largest > ct::deepest_line_integral)
        ct::refuse_counts(largest);
      store(task, "output", values);
    });
  }
  Call call = task.call;
  call.parameters.values["floor"] = ct::least_transmission;
  HostTask part{call, task.monitor, task.inputs, {Array(task.outputs[0].spec())}};
  const auto run = [&](StageFunction stage) {
    stage(part);
    for (const auto& [name, count] : part.counts) task.counts[name] += count;
    part.inputs["input"] = std::exchange(part.outputs[0], task.outputs[0]);
  };
  if (holds == ct::ScanQuantity::counts) run(flat_field);
  call.parameters.values["holds"] = "transmission";
  part.outputs = task.outputs;
  run(minus_log);
}

}  // namespace lockstep::cpu
