#include "core/stage/staging_buffer.hpp"

#include <cstring>

#include "core/base/parallel.hpp"

namespace lockstep {

void StagingBuffer::each_transfer(Index bytes, Index unit, bool inwards, const Monitor& monitor,
                                  const std::function<void(const Transfer&)>& transfer_one) {
  const Index portion = slot_bytes / unit * unit;
  parallel_ranges(bytes, portion, monitor, [&](Range range) {
    const Index slot = range.from / portion % slots;
    const std::scoped_lock lock(occupied_[slot]);
    transfer_one({inwards, range.from, slot * slot_bytes, range.size()});
  });
}

Handle StagingBuffer::put(const ArraySpec& spec, Index unit, const Visitor& fill,
                          const Monitor& monitor) {
  Handle handle = make(spec);
  each_transfer(spec.bytes(), unit, true, monitor, [&](const Transfer& transfer) {
    fill(transfer.in_array, buffer_.slice(transfer.in_buffer, transfer.bytes));
    const std::scoped_lock lock(copying_);
    copy(handle, transfer);
  });
  return handle;
}

void StagingBuffer::get(const Handle& handle, Index unit, const Visitor& take,
                        const Monitor& monitor) {
  each_transfer(handle->spec.bytes(), unit, false, monitor, [&](const Transfer& transfer) {
    {
      const std::scoped_lock lock(copying_);
      copy(handle, transfer);
    }
    take(transfer.in_array, buffer_.slice(transfer.in_buffer, transfer.bytes));
  });
}

Handle StagingBuffer::put(const Array& array, const Monitor& monitor) {
  const auto fill = [&](Index first, const Memory& part) {
    std::memcpy(part.bytes().data(), &array.memory().bytes()[first], part.bytes().size());
  };
  return put(array.spec(), 1, fill, monitor);
}

Portions StagingBuffer::get(const Handle& handle) {
  return [this, handle](const auto& take) {
    const auto emit = [&](Index first, const Memory& part) {
      emit_portion(handle->spec.dtype, first, part, take);
    };
    get(handle, 1, emit, {});
  };
}

}  // namespace lockstep
