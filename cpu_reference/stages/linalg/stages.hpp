#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

std::vector<Implementation> low_rank_stages();
std::vector<Implementation> system_stages();

void least_squares(HostTask& task);

}  // namespace lockstep::cpu
