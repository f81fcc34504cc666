#include "gpu/stage/guest.hpp"

#include "gpu/backend/user/driver.hpp"

namespace lockstep::gpu {
namespace {

int current_device() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "choosing the GPU");
  return ordinal;
}

class Event final : public Completion {
 public:
  Event() {
    check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "making an event");
    check(cudaEventRecord(event_, stream()), "recording an event");
  }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() override {
    const DeviceScope scope(ordinal_);
    cudaEventDestroy(event_);
  }

  [[nodiscard]] bool is_done() const override {
    const DeviceScope scope(ordinal_);
    return cudaEventQuery(event_) != cudaErrorNotReady;
  }

  void wait() const override {
    const DeviceScope scope(ordinal_);
    check(cudaEventSynchronize(event_), "running kernels");
  }

  void precede(StreamId other) const override {
    const DeviceScope scope(ordinal_);
    check(cudaStreamWaitEvent(stream_of(other), event_), "ordering two streams");
  }

 private:
  int ordinal_ = current_device();
  cudaEvent_t event_ = nullptr;
};

/// cudaSetDevice cannot put a context back: for a thread that had none, it would make one on GPU 0.
struct Contexts {
  decltype(&cuCtxGetCurrent) get = LOCKSTEP_DRIVER(cuCtxGetCurrent);
  decltype(&cuCtxSetCurrent) set = LOCKSTEP_DRIVER(cuCtxSetCurrent);
};

const Contexts& contexts() {
  static const Contexts functions;
  return functions;
}

}  // namespace

// A failure shows in the next call of CUDA. Destructors use this class, so it throws none.
DeviceScope::DeviceScope(int ordinal) {
  contexts().get(&earlier_);
  cudaSetDevice(ordinal);
}

DeviceScope::~DeviceScope() { contexts().set(earlier_); }

std::shared_ptr<void> for_any_thread(std::shared_ptr<void> memory) {
  void* start = memory.get();
  return {start, [ordinal = current_device(), owner = std::move(memory)](void*) mutable {
            const DeviceScope scope(ordinal);
            owner.reset();
          }};
}

std::shared_ptr<void> LastingScratch::scratch(Index bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "preparing an operator");
  return for_any_thread({memory, [](void* block) {
                           cudaDeviceSynchronize();  // Any stream may still be reading it.
                           cudaFree(block);
                         }});
}

std::shared_ptr<const Completion> mark_stream() { return std::make_shared<Event>(); }

std::shared_ptr<void> PinnedBlocks::take() {
  constexpr Index page_bytes = 1024 * block_bytes;
  const std::scoped_lock lock(mutex_);
  if (free_.empty()) {
    void* page = nullptr;
    check(cudaMallocHost(&page, page_bytes), "pinning memory");
    pages_.push_back(for_any_thread({page, cudaFreeHost}));
    for (Index at = 0; at < page_bytes; at += block_bytes)
      free_.push_back(static_cast<std::byte*>(page) + at);
  }
  void* block = free_.back();
  free_.pop_back();
  return {block, [self = shared_from_this()](void* used) {
            const std::scoped_lock again(self->mutex_);
            self->free_.push_back(used);
          }};
}

}  // namespace lockstep::gpu
