#pragma once

#include <cuda_runtime_api.h>

namespace lockstep::gpu {

/// How this module's kernels were built, and which of their versions the GPU runs.
struct BuildFacts {
  int thrust = 0;  ///< Both versions are written as 300001 for 3.0.1.
  int cub = 0;
  int machine_architecture = 0;
  int ptx_architecture = 0;
};

cudaError_t find_build_facts(BuildFacts& facts);

}  // namespace lockstep::gpu
