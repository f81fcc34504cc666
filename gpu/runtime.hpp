#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include <cuda_runtime_api.h>

#include "core/array/dtype.hpp"

// All work goes to one stream, in order. One thread runs a backend's stages.
namespace lockstep::gpu {

/// Throws OutOfMemory or StageFailure, naming `what` was being done.
void check(cudaError_t status, const char* what);

/// The calling thread's own stream, unless a StreamScope has chosen another.
cudaStream_t stream();

class StreamScope {
 public:
  explicit StreamScope(cudaStream_t chosen);
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();

 private:
  cudaStream_t earlier_;
};

void synchronize();

/// The shared memory that a block can be given on the current GPU.
Index most_shared_bytes();

/// Lockstep's own stream-ordered pool on the current GPU, which keeps what is freed so that no
/// stage waits for the driver to map it again. It is null if the GPU can have none, as a vGPU
/// slice, or with LOCKSTEP_MEMORY_POOL=0.
cudaMemPool_t memory_pool();

/// Uninitialised device memory, from that pool if there is one.
std::shared_ptr<void> allocate(Index bytes);

/// While a ScratchSource lives, it gives the memory of every DeviceBuffer that its thread makes.
class ScratchSource {
 public:
  ScratchSource();
  ScratchSource(const ScratchSource&) = delete;
  ScratchSource& operator=(const ScratchSource&) = delete;
  virtual ~ScratchSource();

  virtual std::shared_ptr<void> scratch(Index bytes) = 0;

 private:
  ScratchSource* earlier_;
};

std::shared_ptr<void> allocate_scratch(Index bytes);

void copy_to_device(void* to, const void* from, Index bytes);
void copy_on_device(void* to, const void* from, Index bytes);

/// Waits for all earlier work.
void copy_to_host(void* to, const void* from, Index bytes);

void clear(void* memory, Index bytes);

/// Copies elements to the host, after all earlier work.
template <class T>
T fetch(const T* element) {
  T value{};
  copy_to_host(&value, element, sizeof value);
  return value;
}

template <class T>
std::vector<T> fetch(const T* elements, Index count) {
  std::vector<T> values(count);
  copy_to_host(values.data(), elements, count * Index{sizeof(T)});
  return values;
}

template <class T>
class DeviceBuffer {
 public:
  explicit DeviceBuffer(Index count) : memory_(allocate_scratch(count * Index{sizeof(T)})) {}
  explicit DeviceBuffer(const std::vector<T>& values) : DeviceBuffer(std::ssize(values)) {
    copy_to_device(data(), values.data(), std::ssize(values) * Index{sizeof(T)});
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }

  /// The first element, after all earlier work.
  [[nodiscard]] T front() const { return fetch(data()); }

 private:
  std::shared_ptr<void> memory_;
};

/// A count on the device. Integer atomics give the same total in any order.
using Tally = unsigned long long;

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }

}  // namespace lockstep::gpu
