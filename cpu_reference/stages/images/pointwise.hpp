#pragma once

#include "core/array/chunks.hpp"
#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// out = map(input), through float64.
template <class Out, class Map>
void map_values(HostTask& task, Map map) {
  const auto out = task.outputs[0].writable<Out>();
  task.monitor.check();
  for_each_chunk(task.input().size(), [&](Range run) {
    const Chunk values(task.input(), run);
    for (Index i = 0; i < run.size(); ++i) out[run.from + i] = static_cast<Out>(map(values[i]));
  });
}

template <class Map>
void map_to_floats(HostTask& task, Map map) {
  with_real_type(task.outputs[0].spec().dtype, [&]<class T>(T) { map_values<T>(task, map); });
}

}  // namespace lockstep::cpu
