#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include <cuda_runtime_api.h>

#include "core/array/dtype.hpp"

// All work goes to the calling thread's own stream, in order. One thread runs a backend's stages.
namespace lockstep::gpu {

/// Throws OutOfMemory or StageFailure, naming `what` was being done.
void check(cudaError_t status, const char* what);

void synchronize();

/// Whether the GPU has a stream-ordered memory pool; a vGPU slice may have none.
/// LOCKSTEP_MEMORY_POOL=0 turns the pool off.
bool has_memory_pool();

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
