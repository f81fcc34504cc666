#pragma once

#include <utility>

#include "gpu/stage/task.hpp"
#include "gpu/stages/primitives/histogram.hpp"

namespace lockstep::gpu {

/// The least and the greatest finite value of an input, with no -0; both 0 if there is none.
std::pair<double, double> finite_range(Task& task, const std::string& name = "input");

/// The histogram of the input's finite values, over their own range.
std::pair<Bins, std::vector<Tally>> histogram_of_range(Task& task);

}  // namespace lockstep::gpu
