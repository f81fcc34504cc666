#include "gpu/each.cuh"
#include "gpu/stages/images/elements.cuh"
#include "gpu/stages/images/kernels.hpp"

namespace lockstep::gpu {

std::pair<Index, Index> count_fractions(Elements values) {
  const Totals counts = total_of("counting fractions", values.count, [=] __device__(Index i) {
    const double value = value_at(values, i);
    return isfinite(value) && value != rint(value) ? Totals{1, fabs(value) < 1 ? 1.0 : 0.0}
                                                   : Totals{};
  });
  return {static_cast<Index>(counts.first), static_cast<Index>(counts.second)};
}

}  // namespace lockstep::gpu
