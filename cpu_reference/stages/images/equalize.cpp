#include <numeric>

#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/finite_values.hpp"
#include "cpu_reference/stages/images/pointwise.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void equalize(HostTask& task) {
  const FiniteHistogram histogram(task);
  Shape above(histogram.counts.size());
  std::partial_sum(histogram.counts.begin() + 1, histogram.counts.end(), above.begin() + 1);
  map_to_floats(task, [&](double value) {
    if (!std::isfinite(value)) return value;
    return ratio(static_cast<double>(above[histogram.bin_of(value)]),
                 static_cast<double>(above.back()));
  });
}

}  // namespace lockstep::cpu
