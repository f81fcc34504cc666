// Running sums, minima and maxima along an axis, each line in plain order.

#pragma once

#include <array>
#include <limits>

#include "core/stages/primitives/definitions.hpp"
#include "cpu_reference/order.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

/// Walks along the lines, `lanes` neighbouring ones at a time. `each` gets an element's offset and
/// the running value before and after it; `last` gets a line's number and its final value.
template <class T, class Each, class Last>
void run_along(HostTask& task, Each each, Last last) {
  constexpr Index lanes = 256;
  const auto in = task.input().values<Stored<T>>();
  const primitives::AxisLines lines = primitives::lines_of(task.input().spec(), task.parameters());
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

}  // namespace lockstep::cpu
