#include "gpu/array/remap.hpp"
#include "gpu/base/each.cuh"
#include "gpu/base/order.cuh"

namespace lockstep::gpu {
namespace {

constexpr int words_per_thread = 8;

/// `planes` holds the input's plane for each of the output's, or -1; it is null if they are the
/// same. A thread takes a few words of one row, which lie `threads` apart.
template <class Word>
__global__ void __launch_bounds__(block_threads)
    remap_kernel(const Word* __restrict__ in, Word* __restrict__ out, const Index* planes,
                 Index rows, Index threads, MappedAxis down, MappedAxis across,
                 filters::Border border) {
  const Index row = thread_index() / threads;
  if (row >= rows) return;
  const Index first = thread_index() - row * threads;
  const Index plane = planes ? planes[row / down.to] : row / down.to;
  const Index y = fold(down.first + down.step * (row % down.to), down.from, border);
  const Word* source = in + (plane * down.from + y) * across.from;
  Word* target = out + row * across.to;
  const Index first_x = across.first + across.step * first;
  const Index x_step = across.step * threads;
  Word words[words_per_thread];
  unsigned inside = 0;
#pragma unroll
  for (int k = 0; k < words_per_thread; ++k) {
    const Index x = first_x + k * x_step;
    if ((plane | y | x) < 0 || x >= across.from || first + k * threads >= across.to) continue;
    words[k] = source[x];
    inside |= 1U << k;
  }
#pragma unroll
  for (int k = 0; k < words_per_thread; ++k) {
    if (inside >> k & 1) target[first + k * threads] = words[k];
  }
#pragma unroll 1
  for (unsigned outside = ~inside & ((1U << words_per_thread) - 1); outside != 0;
       outside &= outside - 1) {
    const int k = __ffs(static_cast<int>(outside)) - 1;
    if (first + k * threads >= across.to) break;
    const Index x = fold(first_x + k * x_step, across.from, border);
    target[first + k * threads] = (plane | y | x) < 0 ? Word{} : source[x];
  }
}

template <class Word>
void remap_planes(const void* in, void* out, const Index* planes, Index count, MappedAxis down,
                  MappedAxis across, filters::Border border) {
  Index threads = divide_up(across.to, words_per_thread);
  if (threads > warp_lanes) threads = divide_up(threads, warp_lanes) * warp_lanes;
  launch(for_each("moving elements", count * down.to * threads), remap_kernel<Word>,
         static_cast<const Word*>(in), static_cast<Word*>(out), planes, count * down.to, threads,
         down, across, border);
}

__global__ void plane_table_kernel(Index* planes, Index count, const MappedAxis* axes, int rank,
                                   filters::Border border) {
  if (thread_index() >= count) return;
  Index rest = thread_index();
  Index plane = 0;
  Index stride = 1;
  for (int axis = rank - 1; axis >= 0 && plane >= 0; --axis) {
    const Index index =
        fold(axes[axis].first + axes[axis].step * (rest % axes[axis].to), axes[axis].from, border);
    plane = index < 0 ? -1 : plane + index * stride;
    rest /= axes[axis].to;
    stride *= axes[axis].from;
  }
  planes[thread_index()] = plane;
}

}  // namespace

void remap(const void* in, void* out, Index width, std::vector<MappedAxis> axes,
           filters::Border border) {
  axes.insert(axes.begin(), 2, MappedAxis{});
  const int leading = static_cast<int>(axes.size()) - 2;
  Index count = 1;
  bool moved = false;
  for (int axis = 0; axis < leading; ++axis) {
    count *= axes[axis].to;
    moved = moved || axes[axis].first != 0 || axes[axis].to != axes[axis].from;
  }
  const DeviceBuffer<Index> planes(count);
  if (moved)
    launch(for_each("finding planes", count), plane_table_kernel, planes.data(), count,
           DeviceBuffer(axes).data(), leading, border);
  auto move = remap_planes<Complex<double>>;
  if (width == 1) move = remap_planes<std::uint8_t>;
  if (width == 2) move = remap_planes<std::uint16_t>;
  if (width == 4) move = remap_planes<std::uint32_t>;
  if (width == 8) move = remap_planes<std::uint64_t>;
  move(in, out, moved ? planes.data() : nullptr, count, axes[leading], axes.back(), border);
}

}  // namespace lockstep::gpu
