#include "gpu/runtime.hpp"

#include <cstdlib>
#include <limits>
#include <map>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace lockstep::gpu {
namespace {

// These belong to the thread, so that no kernel's launcher has to pass them along.
thread_local cudaStream_t chosen_stream = cudaStreamPerThread;
thread_local ScratchSource* scratch_source = nullptr;

cudaMemPool_t make_memory_pool(int device) {
  const char* wish = std::getenv("LOCKSTEP_MEMORY_POOL");
  constexpr const char* what = "making a memory pool";
  int supported = 0;
  check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, device), what);
  if (supported == 0 || (wish && std::string_view(wish) == "0")) return nullptr;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  cudaMemPool_t pool = nullptr;
  std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolCreate(&pool, &properties), what);
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep), what);
  return pool;
}

}  // namespace

cudaStream_t stream() { return chosen_stream; }

StreamScope::StreamScope(cudaStream_t chosen) : earlier_(std::exchange(chosen_stream, chosen)) {}
StreamScope::~StreamScope() { chosen_stream = earlier_; }

ScratchSource::ScratchSource() : earlier_(std::exchange(scratch_source, this)) {}
ScratchSource::~ScratchSource() { scratch_source = earlier_; }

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

void synchronize() { check(cudaStreamSynchronize(stream()), "running kernels"); }

Index most_shared_bytes() {
  int device = 0;
  int bytes = 0;
  check(cudaGetDevice(&device), "choosing the GPU");
  check(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "sizing shared memory");
  return bytes;
}

cudaMemPool_t memory_pool() {
  static std::mutex mutex;
  static std::map<int, cudaMemPool_t> pools;
  int device = 0;
  check(cudaGetDevice(&device), "choosing the GPU");
  const std::scoped_lock lock(mutex);
  if (!pools.contains(device)) pools.emplace(device, make_memory_pool(device));
  return pools.at(device);
}

std::shared_ptr<void> allocate(Index bytes) {
  void* memory = nullptr;
  cudaMemPool_t pool = memory_pool();
  if (const cudaError_t status = pool ? cudaMallocFromPoolAsync(&memory, bytes, pool, stream())
                                      : cudaMalloc(&memory, bytes)) {
    check(status, ("allocating " + format_bytes(static_cast<double>(bytes))).c_str());
  }
  if (pool) return {memory, [own = stream()](void* block) { cudaFreeAsync(block, own); }};
  return {memory, [own = stream()](void* block) {
            cudaStreamSynchronize(own);  // Kernels may still be using it.
            cudaFree(block);
          }};
}

void copy_to_device(void* to, const void* from, Index bytes) {
  // From pageable memory, the call returns once the source has been staged.
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream()), "copying to the GPU");
}

void copy_on_device(void* to, const void* from, Index bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream()), "copying on the GPU");
}

void clear(void* memory, Index bytes) {
  check(cudaMemsetAsync(memory, 0, bytes, stream()), "clearing memory");
}

void copy_to_host(void* to, const void* from, Index bytes) {
  // It waits for earlier kernels, so their errors show here too.
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream()), "running kernels");
  synchronize();
}

}  // namespace lockstep::gpu
