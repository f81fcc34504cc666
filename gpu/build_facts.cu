#include <cub/version.cuh>
#include <thrust/version.h>

#include "gpu/build_facts.hpp"

namespace lockstep::gpu {
namespace {

__global__ void failing_case() {}

}  // namespace

cudaError_t find_build_facts(BuildFacts& facts) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, failing_case);
  facts = {THRUST_VERSION, CUB_VERSION, attributes.binaryVersion, attributes.ptxVersion};
  return status;
}

}  // namespace lockstep::gpu
