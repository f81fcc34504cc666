// A transposition reads each element once, and memory bounds it.

#include <algorithm>

#include "gpu/array/reorder.hpp"
#include "gpu/base/launch.cuh"

namespace lockstep::gpu {
namespace {

constexpr int side = 32;

/// A block moves a tile that spans the axes `down` and `across`, the output's last. With `turn`, it
/// reads along `down`, which is the input's last, and turns the tile in shared memory.
template <class T>
__global__ void reorder_kernel(const T* __restrict__ in, T* __restrict__ out, Stride down,
                               Stride across, bool turn, const Stride* others, int other_count) {
  __shared__ T tile[side][side + 1];
  Index rest = blockIdx.x;
  const auto next = [&rest](Index count) {
    const Index position = rest % count;
    rest /= count;
    return position;
  };
  const Index left = next((across.extent + side - 1) / side) * side;
  const Index top = next((down.extent + side - 1) / side) * side;
  for (int axis = other_count - 1; axis >= 0; --axis) {
    const Index position = next(others[axis].extent);
    in += position * others[axis].in;
    out += position * others[axis].out;
  }
  const int lane = threadIdx.x % side;
  for (int line = threadIdx.x / side; line < side; line += block_threads / side) {
    const int y = turn ? lane : line;
    const int x = turn ? line : lane;
    if (top + y < down.extent && left + x < across.extent) {
      tile[y][x] = in[(top + y) * down.in + (left + x) * across.in];
    }
  }
  __syncthreads();
  for (int y = threadIdx.x / side; y < side; y += block_threads / side) {
    if (top + y < down.extent && left + lane < across.extent) {
      out[(top + y) * down.out + left + lane] = tile[y][lane];
    }
  }
}

}  // namespace

void reorder(const void* in, void* out, Index width, std::vector<Stride> axes) {
  std::erase_if(axes, [](const Stride& axis) { return axis.extent == 1; });
  const auto take = [&](std::vector<Stride>::iterator place) {
    const Stride axis = *place;
    axes.erase(place);
    return axis;
  };
  const Stride none{1, 0, 0};
  const Stride across = axes.empty() ? none : take(axes.end() - 1);
  const Stride down =
      axes.empty()
          ? none
          : take(std::min_element(axes.begin(), axes.end(),
                                  [](const Stride& a, const Stride& b) { return a.in < b.in; }));
  Index tiles = divide_up(across.extent, side) * divide_up(down.extent, side);
  for (const Stride& axis : axes) tiles *= axis.extent;
  const int other_count = static_cast<int>(axes.size());
  axes.push_back(none);  // No allocation is then empty.
  const DeviceBuffer<Stride> others(axes);
  const auto move = [&](auto element) {
    using T = decltype(element);
    launch({"transposing", tiles}, reorder_kernel<T>, static_cast<const T*>(in),
           static_cast<T*>(out), down, across, down.in == 1, others.data(), other_count);
  };
  if (width == 1) move(std::uint8_t{});
  if (width == 2) move(std::uint16_t{});
  if (width == 4) move(std::uint32_t{});
  if (width == 8) move(std::uint64_t{});
  if (width == 16) move(uint4{});
}

}  // namespace lockstep::gpu
