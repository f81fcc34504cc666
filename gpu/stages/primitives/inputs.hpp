#pragma once

#include <algorithm>
#include <map>

#include "core/stages/primitives/definitions.hpp"
#include "gpu/stage/task.hpp"
#include "gpu/stages/primitives/lines.hpp"

namespace lockstep::gpu {

inline Operation operation_of(const Task& task) {
  const std::map<std::string, Operation> operations{
      {"add", Operation::add},           {"sum", Operation::add},
      {"mean", Operation::add},          {"subtract", Operation::subtract},
      {"multiply", Operation::multiply}, {"divide", Operation::divide},
      {"min", Operation::min},           {"max", Operation::max}};
  return operations.at(task.parameters().choice("op"));
}

inline LineSet lines_of(const Task& task) {
  const auto [outer, length, inner] = primitives::lines_of(task.spec(), task.parameters());
  return {outer, length, inner};
}

/// Calls `work` on runs of `count` items that take about a second each, with progress between.
template <class Work>
void in_batches(const Task& task, Index count, Index products_per_item, Work work) {
  const Index step = std::max<Index>(1024, (Index{1} << 38) / products_per_item);
  for (Index first = 0; first < count; first += step) {
    if (first > 0) task.long_progress(first, count);
    work(first, std::min(step, count - first));
  }
}

}  // namespace lockstep::gpu
