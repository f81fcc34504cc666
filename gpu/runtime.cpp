#include "gpu/runtime.hpp"

#include <cstdlib>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace lockstep::gpu {
namespace {

// Like the stream, it belongs to the thread, so that no kernel's launcher has to pass it along.
thread_local ScratchSource* scratch_source = nullptr;

}  // namespace

ScratchSource::ScratchSource() { scratch_source = this; }
ScratchSource::~ScratchSource() { scratch_source = nullptr; }

std::shared_ptr<void> allocate_scratch(Index bytes) {
  return scratch_source ? scratch_source->scratch(bytes) : allocate(bytes);
}

void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Otherwise the next launch would report it again.
  if (status == cudaErrorMemoryAllocation) {
    std::size_t free = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&free, &total);
    throw OutOfMemory(fmt::format(
        "out of GPU memory while {} ({} of {} is free); --select takes fewer rows", what,
        format_bytes(static_cast<double>(free)), format_bytes(static_cast<double>(total))));
  }
  throw StageFailure(fmt::format("CUDA error while {}: {} ({})", what, cudaGetErrorString(status),
                                 cudaGetErrorName(status)));
}

void synchronize() { check(cudaStreamSynchronize(cudaStreamPerThread), "running kernels"); }

bool has_memory_pool() {
  // A worker has one GPU.
  static const bool pooled = [] {
    const char* wish = std::getenv("LOCKSTEP_MEMORY_POOL");
    int device = 0;
    int supported = 0;
    check(cudaGetDevice(&device), "choosing the GPU");
    check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, device),
          "asking for its memory pool");
    return supported != 0 && !(wish && std::string_view(wish) == "0");
  }();
  return pooled;
}

std::shared_ptr<void> allocate(Index bytes) {
  void* memory = nullptr;
  if (const cudaError_t status = has_memory_pool()
                                     ? cudaMallocAsync(&memory, bytes, cudaStreamPerThread)
                                     : cudaMalloc(&memory, bytes)) {
    check(status, ("allocating " + format_bytes(static_cast<double>(bytes))).c_str());
  }
  if (has_memory_pool())
    return {memory, [](void* block) { cudaFreeAsync(block, cudaStreamPerThread); }};
  return {memory, [](void* block) {
            cudaStreamSynchronize(cudaStreamPerThread);  // Kernels may still be using it.
            cudaFree(block);
          }};
}

void copy_to_device(void* to, const void* from, Index bytes) {
  // From pageable memory, the call returns once the source has been staged.
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, cudaStreamPerThread),
        "copying to the GPU");
}

void copy_on_device(void* to, const void* from, Index bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, cudaStreamPerThread),
        "copying on the GPU");
}

void clear(void* memory, Index bytes) {
  check(cudaMemsetAsync(memory, 0, bytes, cudaStreamPerThread), "clearing memory");
}

void copy_to_host(void* to, const void* from, Index bytes) {
  // It waits for earlier kernels, so their errors show here too.
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, cudaStreamPerThread),
        "running kernels");
  synchronize();
}

}  // namespace lockstep::gpu
