// Reductions and scans in a fixed order. Each line is cut into segments, whose totals form a
// shorter line that is treated in the same way. A segment of adjacent elements goes to a warp, and
// any other to a thread, whose neighbours take the neighbouring lines. Memory traffic bounds both.

#include "gpu/stages/primitives/lines.hpp"
#include "gpu/stages/primitives/operation.cuh"

namespace lockstep::gpu {
namespace {

struct Segments {
  explicit Segments(LineSet set)
      : lines(set),
        by_warp(set.inner == 1 && set.length >= warp_lanes),
        length(by_warp ? 2048 : 64),
        per_line(divide_up(set.length, length)),
        count(set.outer * per_line * set.inner) {}

  [[nodiscard]] Launch launch_shape(const char* label) const {
    return for_each(label, count * (by_warp ? warp_lanes : 1));
  }
  [[nodiscard]] LineSet totals() const { return {lines.outer, per_line, lines.inner}; }

  LineSet lines;
  bool by_warp;
  Index length;
  Index per_line;
  Index count;
};

/// This thread's segment: its number, its first element's offset and its length (0 if it has none).
struct Segment {
  __device__ explicit Segment(const Segments& all)
      : number(thread_index() / (all.by_warp ? warp_lanes : 1)) {
    const Index along = number / all.lines.inner % all.per_line * all.length;
    const Index outer = number / all.lines.inner / all.per_line;
    first = (outer * all.lines.length + along) * all.lines.inner + number % all.lines.inner;
    length = number < all.count ? static_cast<int>(min(all.length, all.lines.length - along)) : 0;
  }

  Index number;
  Index first;
  int length;
};

template <class T>
__global__ void totals_kernel(const T* __restrict__ in, T* __restrict__ out, Segments all,
                              Operation op, T divisor) {
  const Segment segment(all);
  if (segment.length == 0) return;
  const int lane = all.by_warp ? threadIdx.x % warp_lanes : 0;
  const int step = all.by_warp ? warp_lanes : 1;
  T total = identity<T>(op);
#pragma unroll 4
  for (int i = lane; i < segment.length; i += step) {
    total = apply(op, total, in[segment.first + i * all.lines.inner]);
  }
  for (int apart = step / 2; apart > 0; apart /= 2)
    total = apply(op, total, __shfl_xor_sync(~0U, total, apart));
  if (lane == 0) out[segment.number] = total / divisor;
}

/// `carries` holds what precedes each segment; null if each line is one segment.
template <class T>
__global__ void scan_kernel(const T* __restrict__ in, const T* __restrict__ carries,
                            T* __restrict__ out, Segments all, Operation op, bool inclusive) {
  const Segment segment(all);
  if (segment.length == 0) return;
  T carry = carries ? carries[segment.number] : identity<T>(op);
  if (!all.by_warp) {
    for (int i = 0; i < segment.length; ++i) {
      const Index at = segment.first + i * all.lines.inner;
      const T next = apply(op, carry, in[at]);
      out[at] = inclusive ? next : carry;
      carry = next;
    }
    return;
  }
  const int lane = threadIdx.x % warp_lanes;
  for (int i = lane; i - lane < segment.length; i += warp_lanes) {
    T value = i < segment.length ? in[segment.first + i] : identity<T>(op);
    for (int apart = 1; apart < warp_lanes; apart *= 2) {
      const T earlier = __shfl_up_sync(~0U, value, apart);
      if (lane >= apart) value = apply(op, earlier, value);
    }
    value = apply(op, carry, value);
    const T previous = __shfl_up_sync(~0U, value, 1);
    if (i < segment.length)
      out[segment.first + i] = inclusive ? value : (lane == 0 ? carry : previous);
    carry = __shfl_sync(~0U, value, warp_lanes - 1);
  }
}

}  // namespace

template <class T>
void reduce_lines(const T* in, T* out, LineSet lines, Operation op, T divisor) {
  const Segments all(lines);
  if (all.per_line == 1)
    return launch(all.launch_shape("reducing"), totals_kernel<T>, in, out, all, op, divisor);
  const DeviceBuffer<T> totals(all.count);
  launch(all.launch_shape("reducing"), totals_kernel<T>, in, totals.data(), all, op, 1);
  reduce_lines(totals.data(), out, all.totals(), op, divisor);
}

template <class T>
void scan_lines(const T* in, T* out, LineSet lines, Operation op, bool inclusive) {
  const Segments all(lines);
  const Launch shape = all.launch_shape("scanning");
  if (all.per_line == 1) return launch(shape, scan_kernel<T>, in, nullptr, out, all, op, inclusive);
  const DeviceBuffer<T> totals(all.count);
  const DeviceBuffer<T> carries(all.count);
  launch(shape, totals_kernel<T>, in, totals.data(), all, op, 1);
  scan_lines(totals.data(), carries.data(), all.totals(), op, false);
  launch(shape, scan_kernel<T>, in, carries.data(), out, all, op, inclusive);
}

template void reduce_lines(const float*, float*, LineSet, Operation, float);
template void reduce_lines(const double*, double*, LineSet, Operation, double);
template void scan_lines(const float*, float*, LineSet, Operation, bool);
template void scan_lines(const double*, double*, LineSet, Operation, bool);

}  // namespace lockstep::gpu
