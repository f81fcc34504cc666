#pragma once

#include "gpu/stages/mri/kernels.hpp"
#include "gpu/task.hpp"

namespace lockstep::gpu {

std::vector<Implementation> mri_stages();
std::vector<Implementation> mri_solvers();

void coil_maps(Task& task);
void combine_maps(Task& task);

/// An input, made complex if it is not.
inline const Sample* samples_of(Task& task, const std::string& name = "input") {
  return as_complex(task.parts<float>(name, true));
}

}  // namespace lockstep::gpu
