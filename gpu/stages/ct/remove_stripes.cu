// The sinograms are transposed, so that each column's views lie together as one "line". A block
// radix-sorts a line in registers, which bounds the stage. A thread then slides a sorted window
// along the columns at one rank, and scatters the medians back to their views.

#include <algorithm>
#include <utility>

#include <cub/block/block_radix_sort.cuh>

#include "gpu/base/order.cuh"
#include "gpu/stages/ct/remove_stripes.hpp"

namespace lockstep::gpu {
namespace {

constexpr int longest_run = 4096;
constexpr int columns_per_thread = 128;

/// out[x * out_pitch + y] = in[y * in_pitch + x], a 32 x 32 tile to a block.
__global__ void transpose_kernel(const float* __restrict__ in, Index in_pitch,
                                 float* __restrict__ out, Index out_pitch, Index height,
                                 Index width) {
  __shared__ float tile[32][33];
  const auto across = static_cast<unsigned>((width + 31) / 32);
  const Index left = Index{blockIdx.x % across} * 32;
  const Index top = Index{blockIdx.x / across} * 32;
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int k = 0; k < 32; k += block_threads / 32) {
    const int j = k + threadIdx.x / 32;
    if (top + j < height && left + lane < width)
      tile[j][lane] = in[(top + j) * in_pitch + left + lane];
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < 32; k += block_threads / 32) {
    const int i = k + threadIdx.x / 32;
    if (left + i < width && top + lane < height)
      out[(left + i) * out_pitch + top + lane] = tile[lane][i];
  }
}

void transpose(const float* in, Index in_pitch, float* out, Index out_pitch, Index height,
               Index width) {
  launch({"transposing", divide_up(height, 32) * divide_up(width, 32)}, transpose_kernel, in,
         in_pitch, out, out_pitch, height, width);
}

/// Keys in rising order along each line, and the view that each came from.
struct Ranked {
  explicit Ranked(Index count) : keys(count), views(count) {}
  DeviceBuffer<unsigned> keys;
  DeviceBuffer<unsigned> views;
};

/// Sorts each run of Threads * Items views. The sort is stable, which breaks ties by view.
template <int Threads, int Items>
__global__ void __launch_bounds__(Threads)
    sort_kernel(const float* __restrict__ lines, Index length, unsigned runs,
                unsigned* __restrict__ sorted, unsigned* __restrict__ views) {
  using Sort = cub::BlockRadixSort<unsigned, Threads, Items, unsigned short, 5>;
  __shared__ typename Sort::TempStorage storage;
  const unsigned first = blockIdx.x % runs * (Threads * Items);
  const Index start = blockIdx.x / runs * length + first;
  const int count = static_cast<int>(min(Index{Threads * Items}, length - first));

  unsigned keys[Items];
  unsigned short places[Items];
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    const int place = threadIdx.x * Items + i;
    places[i] = static_cast<unsigned short>(place);
    keys[i] = place < count ? to_key(lines[start + place]) : ~0U;
  }
  Sort(storage).SortBlockedToStriped(keys, places);
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    const int rank = i * Threads + threadIdx.x;
    if (rank >= count) break;
    sorted[start + rank] = keys[i];
    views[start + rank] = first + places[i];
  }
}

/// Merges a line's sorted runs: a key's rank is the number of keys that precede it in all of them.
__global__ void merge_kernel(const unsigned* __restrict__ keys, const unsigned* __restrict__ views,
                             Index length, Index count, unsigned* __restrict__ merged_keys,
                             unsigned* __restrict__ merged_views) {
  const Index i = thread_index();
  if (i >= count) return;
  const Index place = i % length;
  const Index line = i - place;
  const unsigned key = keys[i];
  Index rank = 0;
  for (Index run = 0; run < length; run += longest_run) {
    Index low = run;
    Index high = min(run + longest_run, length);
    while (low < high) {
      const Index middle = (low + high) / 2;
      const unsigned other = keys[line + middle];
      if (other < key || (other == key && middle < place)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    rank += low - run;
  }
  merged_keys[line + rank] = key;
  merged_views[line + rank] = views[i];
}

Ranked rank_lines(const float* lines, Index count, Index length) {
  Ranked runs(count * length);
  const auto sort = [&](auto kernel, int threads) {
    const Index per_line = divide_up(length, longest_run);
    launch({"sorting", count * per_line, threads}, kernel, lines, length,
           static_cast<unsigned>(per_line), runs.keys.data(), runs.views.data());
  };
  if (length <= 512) {
    sort(sort_kernel<64, 8>, 64);
  } else if (length <= 1024) {
    sort(sort_kernel<64, 16>, 64);
  } else if (length <= 1536) {
    sort(sort_kernel<64, 24>, 64);
  } else if (length <= 2048) {
    sort(sort_kernel<128, 16>, 128);
  } else if (length <= 3072) {
    sort(sort_kernel<128, 24>, 128);
  } else {
    sort(sort_kernel<256, 16>, 256);
  }
  if (length <= longest_run) return runs;
  Ranked merged(count * length);
  launch(for_each("merging", count * length), merge_kernel, runs.keys.data(), runs.views.data(),
         length, count * length, merged.keys.data(), merged.views.data());
  return merged;
}

/// The window is Capacity registers. A smaller size is padded with as many least as greatest
/// keys, which leaves its median in the middle.
template <int Capacity>
__global__ void __launch_bounds__(block_threads)
    slide_kernel(const unsigned* __restrict__ keys, const unsigned* __restrict__ views, Index rows,
                 Index columns, Index length, int size, float* __restrict__ lines) {
  const Index stretches = (columns + columns_per_thread - 1) / columns_per_thread;
  const Index rank = thread_index() % length;
  const Index stretch = thread_index() / length;
  if (stretch >= rows * stretches) return;
  const Index row = stretch / stretches * columns * length;
  const Index first = stretch % stretches * columns_per_thread;
  const auto key_at = [&](Index column) {
    return keys[row + fold(column, columns, filters::Border::reflect) * length + rank];
  };

  unsigned window[Capacity];
#pragma unroll
  for (int i = 0; i < Capacity; ++i) window[i] = i < (Capacity + size) / 2 ? 0 : ~0U;

  const int radius = size / 2;
  const Index last = min(first + columns_per_thread, columns);
  for (Index column = first - 2 * radius; column < last; ++column) {
    const unsigned leaving = column > first ? key_at(column - radius - 1) : 0;
    const unsigned entering = key_at(column + radius);
#pragma unroll
    for (int i = 0; i + 1 < Capacity; ++i)
      window[i] = window[i] < leaving ? window[i] : window[i + 1];
    window[Capacity - 1] = max(window[Capacity - 2], entering);
#pragma unroll
    for (int i = Capacity - 2; i > 0; --i) window[i] = max(window[i - 1], min(window[i], entering));
    window[0] = min(window[0], entering);
    if (column < first) continue;
    const Index line = row + column * length;
    lines[line + views[line + rank]] = from_key(window[Capacity / 2]);
  }
}

}  // namespace

void remove_stripes_by_sorting(Scan scan, Index first_row, Index rows, int size, float* out) {
  const Index count = rows * scan.columns;
  const Index frame = scan.rows * scan.columns;
  const Index offset = first_row * scan.columns;
  const DeviceBuffer<float> lines(count * scan.views);
  transpose(scan.values + offset, frame, lines.data(), scan.views, scan.views, count);
  const Ranked ranked = rank_lines(lines.data(), count, scan.views);

  auto kernel = slide_kernel<127>;
  if (size <= 51) kernel = slide_kernel<51>;
  if (size <= 21) kernel = slide_kernel<21>;
  if (size <= 11) kernel = slide_kernel<11>;
  launch(
      for_each("filtering ranks", rows * divide_up(scan.columns, columns_per_thread) * scan.views),
      kernel, ranked.keys.data(), ranked.views.data(), rows, scan.columns, scan.views, size,
      lines.data());
  transpose(lines.data(), scan.views, out + offset, frame, count, scan.views);
}

}  // namespace lockstep::gpu
