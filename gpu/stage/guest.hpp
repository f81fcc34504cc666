#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include <cuda.h>

#include "core/stage/guest.hpp"
#include "gpu/runtime.hpp"

// What the backend needs in order to share a process with another user of CUDA.
namespace lockstep::gpu {

inline cudaStream_t stream_of(StreamId id) {
  return reinterpret_cast<cudaStream_t>(id);  // NOLINT(performance-no-int-to-ptr): it is a handle.
}

/// Makes a GPU the thread's own, and afterwards gives the thread back the context that it had.
class DeviceScope {
 public:
  explicit DeviceScope(int ordinal);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  CUcontext earlier_ = nullptr;
};

/// Makes memory of the current GPU fit to be freed by a thread that has another GPU, or none.
std::shared_ptr<void> for_any_thread(std::shared_ptr<void> memory);

/// While this lives, DeviceBuffers get memory that belongs to no stream, and so may outlast it.
class LastingScratch final : public ScratchSource {
 public:
  std::shared_ptr<void> scratch(Index bytes) override;
};

/// Records an event on the current stream.
std::shared_ptr<const Completion> mark_stream();

/// Small blocks of pinned host memory, into which a copy can be queued without waiting for it.
class PinnedBlocks : public std::enable_shared_from_this<PinnedBlocks> {
 public:
  static constexpr Index block_bytes = 64;

  /// The block comes back when its last owner ends, on whatever thread.
  std::shared_ptr<void> take();

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<void>> pages_;
  std::vector<void*> free_;
};

}  // namespace lockstep::gpu
