#include "gpu/watch/device.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstring>
#include <thread>

extern "C" const unsigned long long lockstep_kernels[];  // The fatbin of kernels.cu.

namespace lockstep::watch {
namespace {

constexpr unsigned block_threads = 256;

/// Sizes are rounded up by an eighth at most, so that a spare mirror often fits.
Bytes size_class(Bytes bytes) {
  const Bytes step = std::max<Bytes>(512, std::bit_floor(bytes) / 8);
  return (bytes + step - 1) / step * step;
}

}  // namespace

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

CUresult wait_for(CUstream stream, double seconds) {
  for (const double start = seconds_now();;) {
    const CUresult status = CU_TRY(cuStreamQuery, stream);
    const double waited = seconds_now() - start;
    if (status != CUDA_ERROR_NOT_READY || waited > seconds) return status;
    if (waited > 0.005) std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

Device::Device() {
  CUdevice device = 0;
  CU(cuCtxGetDevice, &device);
  const auto attribute = [device](CUdevice_attribute which) {
    int value = 0;
    CU(cuDeviceGetAttribute, &value, which, device);
    return value;
  };
  architecture_ = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                  attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  multiprocessors_ = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  shared_bytes_ = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  std::array<char, 256> name{};
  CU(cuDeviceGetName, name.data(), name.size() - 1, device);
  facts_ = {{"gpu", name.data()}, {"architecture", "sm_" + std::to_string(architecture_)}};

  CU(cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
  CU(cuModuleLoadData, &module_, lockstep_kernels);
  CU(cuFuncSetAttribute, function("lockstep_fill_shared"),
     CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes_);
  CU(cuMemAlloc, &totals_, most_spans * sizeof(Totals));
  CU(cuMemsetD8Async, totals_, 0, most_spans * sizeof(Totals), stream_);
  CU(cuMemAlloc, &result_, sizeof(PointerList));
  CU(cuMemHostAlloc, reinterpret_cast<void**>(&summaries_), most_spans * sizeof(Summary),
     CU_MEMHOSTALLOC_DEVICEMAP);
  own_ = {totals_, result_, reinterpret_cast<Address>(summaries_)};
}

CUfunction Device::function(const std::string& name) {
  CUfunction& found = functions_[name];
  if (!found) CU(cuModuleGetFunction, &found, module_, name.c_str());
  return found;
}

template <class... Arguments>
void Device::launch(const char* kernel, Bytes items, unsigned rows, Arguments... arguments) {
  const auto blocks = static_cast<unsigned>(
      std::min<Bytes>(items / block_threads + 1, Bytes{6} * multiprocessors_));
  std::array<void*, sizeof...(Arguments)> pointers{static_cast<void*>(&arguments)...};
  CU(cuLaunchKernel, function(kernel), blocks, rows, 1, block_threads, 1, 1, 0, stream_,
     pointers.data(), nullptr);
}

Mirror Device::mirror(const Range& range) {
  // A scan reads whole chunks of 16 bytes.
  const Bytes bytes = size_class(range.size() + 32);
  CUdeviceptr address = 0;
  if (const auto spare = spare_.find(bytes); spare != spare_.end()) {
    address = spare->second;
    spare_.erase(spare);
  } else {
    const auto fits = [this, bytes] {
      std::size_t free = 0;
      std::size_t total = 0;
      if (!short_of_memory_ && (held_ + bytes) >> 22U == held_ >> 22U) return true;
      CU(cuMemGetInfo, &free, &total);
      short_of_memory_ = free <= bytes + total / 16;
      return !short_of_memory_;
    };
    if (spare_.size() > 256 || !fits()) trim();
    if (!fits() || CU_TRY(cuMemAlloc, &address, bytes) != CUDA_SUCCESS) throw Obstacle("size");
    held_ += bytes;
    own_.insert(address);
  }
  const auto give_back = [this, bytes](const Address* memory) {
    spare_.emplace(bytes, *std::unique_ptr<const Address>(memory));
  };
  return {{new Address(address), give_back}, address - range.begin / 16 * 16};
}

bool Device::owns(Address address) const {
  CUdeviceptr base = 0;
  std::size_t bytes = 0;
  return CU_TRY(cuMemGetAddressRange, &base, &bytes, address) == CUDA_SUCCESS &&
         own_.contains(base);
}

void Device::trim() {
  for (const auto& [bytes, address] : spare_) {
    CU_TRY(cuMemFree, address);
    held_ -= bytes;
    own_.erase(address);
  }
  spare_.clear();
}

void Device::copy(Address to, Address from, Bytes bytes) const {
  if (bytes > 0) CU(cuMemcpyAsync, to, from, bytes, stream_);
}

Mirror Device::copy_of(const Range& range) {
  Mirror made = mirror(range);
  copy(made.of(range.begin), range.begin, range.size());
  return made;
}

std::string Device::download(Address from, Bytes bytes) const {
  std::string data(bytes, '\0');
  copy(reinterpret_cast<Address>(data.data()), from, bytes);
  finish();
  return data;
}

void Device::finish() const { CU(cuStreamSynchronize, stream_); }

std::vector<Summary> Device::scan(const std::vector<Span>& spans, bool sampled) {
  std::vector<Summary> all;
  for (std::size_t done = 0; done < spans.size(); done += most_spans) {
    const auto count =
        static_cast<unsigned>(std::min<std::size_t>(most_spans, spans.size() - done));
    Spans task{.clusters = clusters};
    std::copy_n(spans.begin() + static_cast<std::ptrdiff_t>(done), count, task.spans);
    const Bytes longest = std::ranges::max(task.spans, {}, &Span::bytes).bytes;
    launch("lockstep_scan", longest / 64, count, task, totals_);
    launch("lockstep_summarise", 0, count, task, totals_, summaries_, int{sampled});
    finish();
    all.insert(all.end(), summaries_, summaries_ + count);
  }
  return all;
}

std::optional<std::vector<Address>> Device::pointers_in(const Range& range) {
  CU(cuMemsetD8Async, result_, 0, sizeof(Count), stream_);
  launch("lockstep_list_pointers", range.size() / 32, 1, range.begin, range.size(), clusters,
         result_);
  const auto list = std::make_unique<PointerList>();
  std::memcpy(list.get(), download(result_, sizeof *list).data(), sizeof *list);
  if (list->count > most_pointers) return std::nullopt;
  return std::vector<Address>(list->values, list->values + list->count);
}

void Device::patch(const Patch& patch) { launch("lockstep_patch", patch.bytes / 16, 1, patch); }

Deviation Device::contrast(Contrast task, int width) {
  CU(cuMemsetD8Async, result_, 0, sizeof(Deviation), stream_);
  launch("lockstep_contrast", task.bytes / 32, 1, task, width, result_);
  Deviation found{};
  std::memcpy(&found, download(result_, sizeof found).data(), sizeof found);
  return found;
}

void Device::fill_shared_memory(std::uint32_t word) {
  // Each block takes a multiprocessor to itself, so a few rounds of them reach every one.
  int words = shared_bytes_ / 4;
  std::array<void*, 2> arguments{&words, &word};
  CU(cuLaunchKernel, function("lockstep_fill_shared"), 2 * multiprocessors_, 1, 1, 1024, 1, 1,
     shared_bytes_, stream_, arguments.data(), nullptr);
}

}  // namespace lockstep::watch
