#include <cub/version.cuh>
#include <thrust/version.h>

#include "gpu/backend/build_facts.hpp"

namespace lockstep::gpu {
namespace {

__global__ void probe_kernel() {}

}  // namespace

cudaError_t find_build_facts(BuildFacts& facts) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, probe_kernel);
  facts = {THRUST_VERSION, CUB_VERSION, attributes.binaryVersion, attributes.ptxVersion};
  return status;
}

}  // namespace lockstep::gpu
