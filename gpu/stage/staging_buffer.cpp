#include "gpu/stage/staging_buffer.hpp"

#include "gpu/stage/task.hpp"

namespace lockstep::gpu {
namespace {

class CudaStagingBuffer final : public StagingBuffer {
 public:
  explicit CudaStagingBuffer(int ordinal) : ordinal_(ordinal) {
    buffer().prepare_for_writing();
    const auto bytes = buffer().bytes();
    pinned_ = cudaHostRegister(bytes.data(), bytes.size(), cudaHostRegisterDefault) == cudaSuccess;
    cudaGetLastError();  // Where the system will not pin it, copies are only slower.
  }
  CudaStagingBuffer(const CudaStagingBuffer&) = delete;
  CudaStagingBuffer& operator=(const CudaStagingBuffer&) = delete;
  ~CudaStagingBuffer() override {
    if (pinned_ && cudaSetDevice(ordinal_) == cudaSuccess)
      cudaHostUnregister(buffer().bytes().data());
  }

  Handle make(const ArraySpec& spec) override {
    choose_device();
    auto array = std::make_shared<DeviceArray>(spec, allocate(spec.bytes()));
    synchronize();
    return array;
  }

  void copy(const Handle& handle, const Transfer& transfer) override {
    choose_device();
    std::byte* device = static_cast<std::byte*>(memory_of(handle).get()) + transfer.in_array;
    std::byte* host = &buffer().bytes()[transfer.in_buffer];
    if (!transfer.inwards) return copy_to_host(host, device, transfer.bytes);
    copy_to_device(device, host, transfer.bytes);
    synchronize();
  }

 private:
  /// Each thread has its own current device.
  void choose_device() const { check(cudaSetDevice(ordinal_), "choosing the GPU"); }

  int ordinal_;
  bool pinned_ = false;
};

}  // namespace

std::unique_ptr<StagingBuffer> make_staging_buffer(int ordinal) {
  return std::make_unique<CudaStagingBuffer>(ordinal);
}

}  // namespace lockstep::gpu
