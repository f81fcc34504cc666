#include <atomic>
#include <numbers>

#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void estimate_noise(HostTask& task) {
  const Volumes shape = images::volumes_of(task.input().spec(), 2);
  const Index inner = shape.height - 2;
  task.monitor.check();
  with_precision(task, [&]<class T>(T) {
    const auto in = task.input().values<Stored<T>>();
    std::atomic<Index> skipped = 0;
    const Wide<T> total = sum_of(shape.count * inner, [&](Index line) {
      const Stored<T>* row = &in[(line / inner * shape.height + line % inner + 1) * shape.width];
      const auto second_difference = [&](Index i) {
        return (T{row[i - 1]} - row[i]) + (T{row[i + 1]} - row[i]);
      };
      Wide<T> sum = 0;
      for (Index x = 1; x + 1 < shape.width; ++x) {
        const T term = std::abs(second_difference(x - shape.width) - 2 * second_difference(x) +
                                second_difference(x + shape.width));
        sum += finite_or_zero(term);
        if (!std::isfinite(term)) ++skipped;
      }
      return sum;
    });
    store_number(task, "noise",
                 std::sqrt(std::numbers::pi_v<long double> / 2) / 6 * total /
                     std::max<Index>(1, shape.count * inner * (shape.width - 2) - skipped));
  });
}

}  // namespace lockstep::cpu
