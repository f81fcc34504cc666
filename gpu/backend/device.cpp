#include "gpu/backend/device.hpp"

#include <cufft.h>
#include <fmt/format.h>

#include "core/base/error.hpp"
#include "gpu/backend/build_facts.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {
namespace {

/// What the driver and the build rule out was refused before this module was loaded.
void require_start(cudaError_t status) {
  if (status == cudaSuccess) return;
  const bool taken = status == cudaErrorDevicesUnavailable || status == cudaErrorMemoryAllocation;
  throw Unavailable(fmt::format("CUDA cannot start: {} ({}){}", cudaGetErrorString(status),
                                cudaGetErrorName(status),
                                taken ? "; nvidia-smi shows which programs hold the GPU" : ""));
}

std::string dotted(int version, int major) {
  return fmt::format("{}.{}.{}", version / major, version % major / 100, version % 100);
}

}  // namespace

Device open_device(int ordinal, Environment environment) {
  require_start(cudaSetDevice(ordinal));
  int major = 0;
  int minor = 0;
  require_start(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal));
  require_start(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal));
  BuildFacts build;
  require_start(find_build_facts(build));

  if (!memory_pool()) environment["memory pool"] = "none";

  int fft = 0;
  cufftGetVersion(&fft);
  environment.insert({{"kernels", fmt::format("sm_{} from compute_{}", build.machine_architecture,
                                              build.ptx_architecture)},
                      {"nvcc", LOCKSTEP_NVCC},
                      {"nvcc flags", LOCKSTEP_NVCC_FLAGS},
                      {"thrust", dotted(build.thrust, 100000)},
                      {"cub", dotted(build.cub, 100000)},
                      {"cufft", dotted(fft, 1000)}});
  return {10 * major + minor, environment};
}

}  // namespace lockstep::gpu
