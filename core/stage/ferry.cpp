#include "core/stage/ferry.hpp"

#include <cstring>

#include "core/parallel.hpp"

namespace lockstep {
namespace {

/// The bytes are those from `first` on of an array of that type.
void hand_over(DType dtype, Index first, const Memory& bytes,
               const std::function<void(Range, const Array&)>& take) {
  const Index from = first / size_of(dtype);
  const Index count = std::ssize(bytes.bytes()) / size_of(dtype);
  take({from, from + count}, {{dtype, unnamed_axes({count})}, bytes});
}

}  // namespace

Portions portions_of(const Array& array) {
  return [array](const auto& take) {
    parallel_ranges(array.spec().bytes(), Ferry::berth_bytes, {}, [&](Range bytes) {
      hand_over(array.spec().dtype, bytes.from, array.memory().slice(bytes.from, bytes.size()),
                take);
    });
  };
}

void Ferry::each_trip(Index bytes, bool inwards, const Monitor& monitor,
                      const std::function<void(const Trip&)>& make_trip) {
  parallel_ranges(bytes, berth_bytes, monitor, [&](Range range) {
    const Index berth = range.from / berth_bytes % berths;
    const std::scoped_lock lock(occupied_[berth]);
    make_trip({inwards, range.from, berth * berth_bytes, range.size()});
  });
}

Handle Ferry::put(const Array& array, const Monitor& monitor) {
  Handle handle = make(array.spec());
  each_trip(array.spec().bytes(), true, monitor, [&](const Trip& trip) {
    std::memcpy(&buffer_.bytes()[trip.in_buffer], &array.memory().bytes()[trip.in_array],
                trip.bytes);
    const std::scoped_lock lock(copying_);
    copy(handle, trip);
  });
  return handle;
}

Portions Ferry::get(const Handle& handle) {
  return [this, handle](const auto& take) {
    each_trip(handle->spec.bytes(), false, {}, [&](const Trip& trip) {
      {
        const std::scoped_lock lock(copying_);
        copy(handle, trip);
      }
      hand_over(handle->spec.dtype, trip.in_array, buffer_.slice(trip.in_buffer, trip.bytes), take);
    });
  };
}

}  // namespace lockstep
