#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "gpu/array/algorithms.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/ct/minus_log.hpp"

namespace lockstep::gpu {

void line_integrals(Task& task) {
  const ct::ScanQuantity holds = ct::what_it_holds(task.specs(), task.parameters());
  const Index count = task.spec().size();
  auto* out = task.output<float>();
  for (const char* counter : {"dead_pixels", "floored"}) task.tally(counter);
  if (holds == ct::ScanQuantity::counts) flat_field(task);
  if (holds == ct::ScanQuantity::counts || holds == ct::ScanQuantity::transmission) {
    return negative_logarithm(holds == ct::ScanQuantity::counts ? out : task.input<float>(), out,
                              count, static_cast<float>(ct::least_transmission),
                              task.tally("floored"), task.tally("not_finite"));
  }
  keep_finite(task.input<float>(), count, out, task.tally("not_finite"));
  const double largest =
      holds == ct::ScanQuantity::unsure ? finite_extremes(out, count).greatest : 0;
  if (largest > ct::deepest_line_integral) ct::refuse_counts(largest);
}

}  // namespace lockstep::gpu
