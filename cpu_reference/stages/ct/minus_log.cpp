#include <algorithm>
#include <atomic>

#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
void take_log(HostTask& task) {
  const auto in = task.input().values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const auto floor = static_cast<T>(task.parameters().real("floor"));
  std::atomic<Index> floored = 0;
  parallel_ranges(std::ssize(in), Index{1} << 16, task.monitor, [&](Range run) {
    Index below = 0;
    for (Index i = run.from; i < run.to; ++i) {
      const T value = std::isfinite(in[i]) ? in[i] : 1;
      below += value < floor ? 1 : 0;
      out[i] = -std::log(std::max(value, floor));
    }
    floored += below;
  });
  task.counts = {{"floored", floored}, {"not_finite", count_not_finite(task.input())}};
}

}  // namespace

void minus_log(HostTask& task) {
  task.counts = {{"floored", 0}, {"not_finite", 0}};
  if (ct::is_logged(task.input().spec(), task.parameters()))
    return pass_on(task, "input", "output");
  with_precision(task, [&]<class T>(T) { take_log<T>(task); });
}

}  // namespace lockstep::cpu
