// Reductions and scans, each line in plain order.

#include <algorithm>

#include "cpu_reference/stages/primitives/stages.hpp"

namespace lockstep::cpu {
namespace {

constexpr Index lanes = 256;

/// Walks along the lines, `lanes` neighbouring ones at a time. `each` gets an element's offset and
/// the running value before and after it; `last` gets a line's number and its final value.
template <class T, class Each, class Last>
void run_along(HostTask& task, Each each, Last last) {
  const auto in = task.input().values<Stored<T>>();
  const primitives::Lines lines = primitives::lines_of(task.input().spec(), task.parameters());
  const Index strips = (lines.inner + lanes - 1) / lanes;
  const auto walk = [&](T start, auto combine) {
    parallel_ranges(lines.outer * strips, 1 + 4096 / lines.length, task.monitor, [&](Range run) {
      std::array<T, lanes> running{};
      for (Index strip = run.from; strip < run.to; ++strip) {
        const Index outer = strip / strips;
        const Index first = strip % strips * lanes;
        const Index count = std::min(lanes, lines.inner - first);
        std::fill_n(running.begin(), count, start);
        for (Index k = 0; k < lines.length; ++k) {
          const Index base = (outer * lines.length + k) * lines.inner + first;
          for (Index lane = 0; lane < count; ++lane) {
            const T before = running[lane];
            running[lane] = combine(before, T{in[base + lane]});
            each(base + lane, before, running[lane]);
          }
        }
        for (Index lane = 0; lane < count; ++lane)
          last(outer * lines.inner + first + lane, running[lane]);
      }
    });
  };
  constexpr T infinity = std::numeric_limits<T>::infinity();
  const std::string op = task.parameters().choice("op");
  if (op == "min") return walk(infinity, lesser<T>);
  if (op == "max") return walk(-infinity, greater<T>);
  walk(0, std::plus());
}

}  // namespace

void reduce(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const auto out = task.outputs[0].writable<Stored<T>>();
    const Index count =
        task.parameters().choice("op") == "mean" ? task.input().size() / std::ssize(out) : 1;
    run_along<T>(
        task, [](Index, T, T) {},
        [&](Index line, T value) {
          out[line] = static_cast<Stored<T>>(value / static_cast<T>(count));
        });
  });
}

void scan(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const auto out = task.outputs[0].writable<Stored<T>>();
    const bool inclusive = task.parameters().choice("mode") == "inclusive";
    run_along<T>(
        task,
        [&](Index i, T before, T after) {
          out[i] = static_cast<Stored<T>>(inclusive ? after : before);
        },
        [](Index, T) {});
  });
}

}  // namespace lockstep::cpu
