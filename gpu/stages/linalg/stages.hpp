#pragma once

#include "gpu/task.hpp"

namespace lockstep::gpu {

std::vector<Implementation> low_rank_stages();
std::vector<Implementation> system_stages();

void least_squares(Task& task);

}  // namespace lockstep::gpu
