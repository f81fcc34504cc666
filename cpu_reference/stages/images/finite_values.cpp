#include "cpu_reference/stages/images/finite_values.hpp"

#include <algorithm>
#include <limits>

namespace lockstep::cpu {
namespace {

/// Visits the finite values in order.
template <class Visit>
void for_each_finite(const Array& array, const Monitor& monitor, Visit visit) {
  constexpr Index stretch = Index{1} << 24;
  with_real_type(array.spec().dtype, [&]<class T>(T) {
    for (Index from = 0; from < array.size(); from += stretch) {
      monitor.report(static_cast<double>(from) / static_cast<double>(array.size()));
      for (const double value :
           array.values<T>().subspan(from, std::min(stretch, array.size() - from))) {
        if (std::isfinite(value)) visit(value);
      }
    }
  });
}

}  // namespace

std::pair<double, double> finite_range(const Array& array, const Monitor& monitor) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for_each_finite(array, monitor, [&](double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  });
  return low <= high ? std::pair(low + 0.0, high + 0.0) : std::pair(0.0, 0.0);
}

FiniteHistogram::FiniteHistogram(const HostTask& task) : counts(task.parameters().integer("bins")) {
  task.monitor.check();
  std::tie(low, high) = finite_range(task.input(), task.monitor.part(0, 2));
  scale = static_cast<double>(counts.size()) / (high - low);
  if (!std::isfinite(scale)) scale = 0;
  if (is_integer(task.call.region.whole.dtype)) {
    scale = 1 / std::ceil((high - low + 1) / static_cast<double>(counts.size()));
    low -= 0.5;
  }
  for_each_finite(task.input(), task.monitor.part(1, 2),
                  [&](double value) { ++counts[bin_of(value)]; });
}

}  // namespace lockstep::cpu
