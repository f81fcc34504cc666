#include "gpu/stages/primitives/histogram.hpp"

#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void histogram(Task& task) {
  const Index count = task.parameters().integer("bins");
  const double low = task.parameters().real("low");
  const double high = task.parameters().real("high");
  count_values(task.input_as("input", task.spec().dtype), task.spec().dtype, task.spec().size(),
               {count, low, high, static_cast<double>(count) / (high - low)},
               static_cast<Tally*>(task.output_memory()));
}

}  // namespace lockstep::gpu
