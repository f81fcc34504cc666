#include "gpu/each.cuh"
#include "gpu/images/elements.cuh"
#include "gpu/images/kernels.hpp"

namespace lockstep::gpu {

bool has_fractions(Elements values) {
  return total_of("looking for fractions", values.count, [=] __device__(Index i) {
           const double value = value_at(values, i);
           return Totals{isfinite(value) && value != rint(value) ? 1.0 : 0.0};
         }).first > 0;
}

}  // namespace lockstep::gpu
