#include "core/stage/staging_buffer.hpp"

#include <cstring>

#include "core/base/parallel.hpp"

namespace lockstep {

void StagingBuffer::each_transfer(Index bytes, bool inwards, const Monitor& monitor,
                                  const std::function<void(const Transfer&)>& transfer_one) {
  parallel_ranges(bytes, slot_bytes, monitor, [&](Range range) {
    const Index slot = range.from / slot_bytes % slots;
    const std::scoped_lock lock(occupied_[slot]);
    transfer_one({inwards, range.from, slot * slot_bytes, range.size()});
  });
}

Handle StagingBuffer::put(const Array& array, const Monitor& monitor) {
  Handle handle = make(array.spec());
  each_transfer(array.spec().bytes(), true, monitor, [&](const Transfer& transfer) {
    std::memcpy(&buffer_.bytes()[transfer.in_buffer], &array.memory().bytes()[transfer.in_array],
                transfer.bytes);
    const std::scoped_lock lock(copying_);
    copy(handle, transfer);
  });
  return handle;
}

Portions StagingBuffer::get(const Handle& handle) {
  return [this, handle](const auto& take) {
    each_transfer(handle->spec.bytes(), false, {}, [&](const Transfer& transfer) {
      {
        const std::scoped_lock lock(copying_);
        copy(handle, transfer);
      }
      emit_portion(handle->spec.dtype, transfer.in_array,
                   buffer_.slice(transfer.in_buffer, transfer.bytes), take);
    });
  };
}

}  // namespace lockstep
