#include "gpu/ferry.hpp"

#include "gpu/task.hpp"

namespace lockstep::gpu {
namespace {

class CudaFerry final : public Ferry {
 public:
  explicit CudaFerry(int ordinal) : ordinal_(ordinal) {
    buffer().prepare_for_writing();
    const auto bytes = buffer().bytes();
    pinned_ = cudaHostRegister(bytes.data(), bytes.size(), cudaHostRegisterDefault) == cudaSuccess;
    cudaGetLastError();  // Where the system will not pin it, copies are only slower.
  }
  CudaFerry(const CudaFerry&) = delete;
  CudaFerry& operator=(const CudaFerry&) = delete;
  ~CudaFerry() override {
    if (pinned_ && cudaSetDevice(ordinal_) == cudaSuccess)
      cudaHostUnregister(buffer().bytes().data());
  }

  Handle make(const ArraySpec& spec) override {
    choose_device();
    auto array = std::make_shared<DeviceArray>(spec, allocate(spec.bytes()));
    synchronize();
    return array;
  }

  void copy(const Handle& handle, const Trip& trip) override {
    choose_device();
    std::byte* device = static_cast<std::byte*>(memory_of(handle).get()) + trip.in_array;
    std::byte* host = &buffer().bytes()[trip.in_buffer];
    if (!trip.inwards) return copy_to_host(host, device, trip.bytes);
    copy_to_device(device, host, trip.bytes);
    synchronize();
  }

 private:
  /// Each thread has its own current device.
  void choose_device() const { check(cudaSetDevice(ordinal_), "choosing the GPU"); }

  int ordinal_;
  bool pinned_ = false;
};

}  // namespace

std::unique_ptr<Ferry> make_ferry(int ordinal) { return std::make_unique<CudaFerry>(ordinal); }

}  // namespace lockstep::gpu
