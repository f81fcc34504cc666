#pragma once

#include <array>
#include <functional>
#include <mutex>

#include "core/array/portions.hpp"
#include "core/stage/backend.hpp"

namespace lockstep {

/// One copy between an array and a staging buffer. The offsets and the size are in bytes.
struct Transfer {
  bool inwards = false;  ///< True for a copy from the buffer to the array.
  Index in_array = 0;
  Index in_buffer = 0;
  Index bytes = 0;
};

/// Copies a backend's arrays to or from the host while the backend runs stages. The data goes in
/// portions through one small buffer, because faulting in fresh pages for a whole slab takes longer
/// than the slab's kernels. A staging buffer must not outlive its backend.
class StagingBuffer {
 public:
  static constexpr Index slots = 16;
  static constexpr Index slot_bytes = portion_bytes;

  explicit StagingBuffer(Memory buffer = Memory(slots * slot_bytes)) : buffer_(std::move(buffer)) {}
  virtual ~StagingBuffer() = default;

  [[nodiscard]] const Memory& buffer() const { return buffer_; }

  Handle put(const Array& array, const Monitor& monitor);

  /// Returns a stream of the array's portions. Nothing is copied until the stream is called.
  Portions get(const Handle& handle);

  /// Gives access to some bytes of an array, from the offset `first` on. Several threads may call
  /// it at once.
  using Visitor = std::function<void(Index first, const Memory& bytes)>;

  /// Sends an array whose bytes `fill` writes straight into the buffer. Each of its calls gets a
  /// whole number of units, and a unit's bytes must fit a slot.
  Handle put(const ArraySpec& spec, Index unit, const Visitor& fill, const Monitor& monitor);

  /// Fetches an array, and shows its bytes to `take` in such units.
  void get(const Handle& handle, Index unit, const Visitor& take, const Monitor& monitor);

  /// Allocates an array on the backend, whose elements are yet to be copied in.
  virtual Handle make(const ArraySpec& spec) = 0;

  /// Returns when the copy is complete. Only one thread calls this at a time.
  virtual void copy(const Handle& handle, const Transfer& transfer) = 0;

 private:
  void each_transfer(Index bytes, Index unit, bool inwards, const Monitor& monitor,
                     const std::function<void(const Transfer&)>& transfer_one);

  Memory buffer_;
  std::array<std::mutex, slots> occupied_;
  std::mutex copying_;
};

}  // namespace lockstep
