#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

/// Writes each window's median to the output. `after_row`, if given, gets the offsets of each row
/// as soon as it is written, while it is still in the cache.
void filter_by_median(HostTask& task, const std::function<void(Range)>& after_row);

}  // namespace lockstep::cpu
