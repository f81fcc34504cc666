#pragma once

#include "gpu/task.hpp"

namespace lockstep::gpu {

std::vector<Implementation> geometry_stages();
std::vector<Implementation> intensity_stages();
std::vector<Implementation> measure_stages();

/// The least and the greatest finite value of an input, with no -0; both 0 if there is none.
std::pair<double, double> finite_range(Task& task, const std::string& name = "input");

}  // namespace lockstep::gpu
