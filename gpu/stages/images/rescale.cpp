#include <utility>

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/pointwise.hpp"
#include "gpu/stages/images/value_range.hpp"

namespace lockstep::gpu {

void rescale(Task& task) {
  const Parameters& given = task.parameters();
  const auto own = given.has("low") && given.has("high") ? std::pair(0.0, 0.0) : finite_range(task);
  const double low = given.real("low", own.first);
  const double high = given.real("high", own.second);
  with_precision(task, [&]<class T>(T) {
    Pointwise<T>::rescale(task.input<T>(), task.output<T>(), task.spec().size(),
                          {low, 1 / (high - low), high <= low, given.real("to_low"),
                           given.real("to_high") - given.real("to_low")});
  });
}

}  // namespace lockstep::gpu
