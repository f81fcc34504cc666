#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpu/watch/driver.hpp"
#include "gpu/watch/kernels.hpp"

namespace lockstep::watch {

/// The addresses from `begin` up to `end`.
struct Range {
  Address begin = 0;
  Address end = 0;

  [[nodiscard]] Bytes size() const { return end - begin; }
  [[nodiscard]] bool empty() const { return end <= begin; }
  [[nodiscard]] bool holds(Address address) const { return address >= begin && address < end; }
  [[nodiscard]] Range within(const Range& other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  [[nodiscard]] bool overlaps(const Range& other) const { return !within(other).empty(); }
  void include(const Range& other) {
    if (other.empty()) return;
    *this = empty() ? other : Range{std::min(begin, other.begin), std::max(end, other.end)};
  }
};

/// Where the marked words of a span, or the values that are off, lie.
template <class Found>
Range extent_of(const Found& found, Address start) {
  return found.end == 0 ? Range{} : Range{start + ~found.not_first, start + found.end};
}

/// Room of the watcher's own for a copy of some of the program's memory.
struct Mirror {
  std::shared_ptr<const Address> memory;
  Address shift = 0;

  explicit operator bool() const { return memory != nullptr; }
  /// Where the copy of one of the program's bytes lies.
  [[nodiscard]] Address of(Address address) const { return address + shift; }
};

/// Waits until a stream is idle, for that many seconds at most. Gives CUDA_ERROR_NOT_READY then.
CUresult wait_for(CUstream stream, double seconds);

double seconds_now();

/// The watcher's stream, kernels and memory in one of the program's contexts, which must be
/// current. Its work is in order on that stream, and whatever gives a result waits for it.
class Device {
 public:
  Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  [[nodiscard]] CUstream stream() const { return stream_; }
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
  [[nodiscard]] int shared_bytes() const { return shared_bytes_; }
  [[nodiscard]] int architecture() const { return architecture_; }
  [[nodiscard]] const std::map<std::string, std::string>& facts() const { return facts_; }

  /// Throws Obstacle if the card has too little memory left.
  Mirror mirror(const Range& range);
  /// Returns the mirrors that are not in use to the driver.
  void trim();
  [[nodiscard]] bool owns(Address address) const;
  [[nodiscard]] Bytes held() const { return held_; }

  void copy(Address to, Address from, Bytes bytes) const;
  /// Makes a mirror, and fills it.
  Mirror copy_of(const Range& range);
  [[nodiscard]] std::string download(Address from, Bytes bytes) const;
  void finish() const;

  std::vector<Summary> scan(const std::vector<Span>& spans, bool sampled = false);
  /// The words of a range that lie in `clusters`; nothing if there are too many.
  std::optional<std::vector<Address>> pointers_in(const Range& range);
  void patch(const Patch& patch);
  Deviation contrast(Contrast task, int width);
  void fill_shared_memory(std::uint32_t word);

  Clusters clusters{};

 private:
  template <class... Arguments>
  void launch(const char* kernel, Bytes items, unsigned rows, Arguments... arguments);
  CUfunction function(const std::string& name);

  CUstream stream_ = nullptr;
  CUmodule module_ = nullptr;
  std::map<std::string, CUfunction> functions_;
  int architecture_ = 0;
  int multiprocessors_ = 0;
  int shared_bytes_ = 0;
  std::map<std::string, std::string> facts_;
  CUdeviceptr totals_ = 0;
  CUdeviceptr result_ = 0;
  Summary* summaries_ = nullptr;
  std::multimap<Bytes, Address> spare_;
  std::set<Address> own_;
  Bytes held_ = 0;
  bool short_of_memory_ = false;
};

}  // namespace lockstep::watch
