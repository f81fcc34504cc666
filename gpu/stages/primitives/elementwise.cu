// Arithmetic, histograms and transposition: each reads an element once, and memory bounds it.

#include <algorithm>

#include "gpu/stages/primitives/operation.cuh"

namespace lockstep::gpu {
namespace {

__device__ Index wrapped(Index i, Index period) {
  if (i < period) return i;
  return period == 1 ? 0 : i % period;
}

template <class T>
__global__ void real_kernel(const T* __restrict__ a, const T* __restrict__ b, T* __restrict__ out,
                            Index size, Index period, Operation op) {
  const Index i = thread_index();
  if (i < size) out[i] = apply(op, a[i], b[wrapped(i, period)]);
}

template <class T>
__global__ void complex_kernel(const Pack<T, 2>* __restrict__ a, const Pack<T, 2>* __restrict__ b,
                               Pack<T, 2>* __restrict__ out, Index size, Index period,
                               Operation op) {
  const Index i = thread_index();
  if (i >= size) return;
  const Pack<T, 2> x = a[i];
  Pack<T, 2> y = b[wrapped(i, period)];
  if (op == Operation::add || op == Operation::subtract) {
    out[i] = {apply(op, x.at[0], y.at[0]), apply(op, x.at[1], y.at[1])};
    return;
  }
  T magnitude = 1;
  if (op == Operation::divide) {  // x / y = x conj(y / |y|) / |y|, which stays in range.
    magnitude = hypot(y.at[0], y.at[1]);
    y = {y.at[0] / magnitude, -y.at[1] / magnitude};
  }
  out[i] = {(x.at[0] * y.at[0] - x.at[1] * y.at[1]) / magnitude,
            (x.at[0] * y.at[1] + x.at[1] * y.at[0]) / magnitude};
}

constexpr Index shared_bins = 8192;
constexpr Index values_per_block = 1 << 15;

/// A block counts in shared memory first, if the bins fit there.
template <class T>
__global__ void histogram_kernel(const T* __restrict__ in, Index size, Bins bins, Tally* counts) {
  extern __shared__ unsigned local[];
  const Index kept = bins.count <= shared_bins ? bins.count : 0;
  for (Index bin = threadIdx.x; bin < kept; bin += block_threads) local[bin] = 0;
  __syncthreads();
  const Index first = blockIdx.x * values_per_block;
  for (Index i = first + threadIdx.x; i < min(size, first + values_per_block); i += block_threads) {
    const auto value = static_cast<double>(in[i]);
    if (!(value >= bins.low && value <= bins.high)) continue;
    const Index bin = min(static_cast<Index>((value - bins.low) * bins.scale), bins.count - 1);
    if (kept > 0) {
      atomicAdd(&local[bin], 1);
    } else {
      add_to(&counts[bin], 1);
    }
  }
  __syncthreads();
  for (Index bin = threadIdx.x; bin < kept; bin += block_threads) add_to(&counts[bin], local[bin]);
}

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

template <class T>
void combine(const T* a, const T* b, T* out, Index size, Index period, Operation op, bool complex) {
  const Launch shape = for_each("combining", size);
  if (!complex) return launch(shape, real_kernel<T>, a, b, out, size, period, op);
  using Pair = Pack<T, 2>;
  launch(shape, complex_kernel<T>, reinterpret_cast<const Pair*>(a),
         reinterpret_cast<const Pair*>(b), reinterpret_cast<Pair*>(out), size, period, op);
}

template void combine(const float*, const float*, float*, Index, Index, Operation, bool);
template void combine(const double*, const double*, double*, Index, Index, Operation, bool);

void count_values(const void* in, DType type, Index size, Bins bins, Tally* counts) {
  check(cudaMemsetAsync(counts, 0, bins.count * sizeof(Tally), cudaStreamPerThread),
        "clearing bins");
  const Launch shape{"counting", divide_up(size, values_per_block), block_threads,
                     std::min(bins.count, shared_bins) * sizeof(unsigned)};
  with_type(type, [&](auto zero) {
    using T = decltype(zero);
    launch(shape, histogram_kernel<T>, static_cast<const T*>(in), size, bins, counts);
  });
}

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
