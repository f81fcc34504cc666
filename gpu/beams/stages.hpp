#pragma once

#include "gpu/beams/projector.hpp"
#include "gpu/task.hpp"

namespace lockstep::gpu {

std::vector<Implementation> scan_preparation_stages();
std::vector<Implementation> projection_stages();
std::vector<Implementation> iterative_tomography_stages();

beams::Rig rig_of(Task& task, const ArraySpec& scan, const ArraySpec& volume);

void remove_rings(Task& task);

}  // namespace lockstep::gpu
