#include <algorithm>

#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/finite_values.hpp"
#include "cpu_reference/stages/images/pointwise.hpp"

namespace lockstep::cpu {

void rescale(HostTask& task) {
  const auto [least, greatest] = finite_range(task.input());
  const double low = task.parameters().real("low", least);
  const double high = task.parameters().real("high", greatest);
  const double from = task.parameters().real("to_low");
  const double span = task.parameters().real("to_high") - from;
  map_to_floats(task, [=, scale = 1 / (high - low)](double value) {
    if (std::isnan(value)) return value;
    const double t = high > low ? (value - low) * scale : 0;
    return from + (t > 0 ? std::min(t, 1.0) : 0) * span;
  });
}

}  // namespace lockstep::cpu
