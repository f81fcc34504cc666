#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

std::vector<Implementation> scan_preparation_stages();
std::vector<Implementation> projection_stages();
std::vector<Implementation> iterative_tomography_stages();

void fourier_backproject(HostTask& task);

void remove_rings(HostTask& task);

}  // namespace lockstep::cpu
