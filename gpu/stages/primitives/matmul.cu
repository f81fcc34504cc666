// A block makes a 64 x 64 tile, 4 x 4 sums a thread, from slices 16 deep in shared memory, whose
// traffic bounds the kernel.

#include "gpu/base/launch.cuh"
#include "gpu/stages/primitives/matmul.hpp"

namespace lockstep::gpu {
namespace {

constexpr int tile = 64;
constexpr int slice = 16;
constexpr int patch = 4;

template <class T>
__global__ void __launch_bounds__(block_threads)
    product_kernel(const T* __restrict__ a, const T* __restrict__ b, T* __restrict__ out,
                   Matrices size, Index first) {
  __shared__ Pack<T, patch> left_slice[slice][tile / patch + 1];
  __shared__ Pack<T, patch> right_slice[slice][tile / patch];
  const Index across = (size.columns + tile - 1) / tile;
  const Index down = (size.rows + tile - 1) / tile;
  const Index number = first + blockIdx.x;
  const Index matrix = number / (across * down);
  const Index top = number / across % down * tile;
  const Index left = number % across * tile;
  a += matrix * size.rows * size.depth;
  b += matrix * size.right_stride;
  out += matrix * size.rows * size.columns;

  const int y = threadIdx.x / (tile / patch);
  const int x = threadIdx.x % (tile / patch);
  T sums[patch][patch] = {};
  for (Index from = 0; from < size.depth; from += slice) {
#pragma unroll
    for (int part = 0; part < tile * slice / block_threads; ++part) {
      const int i = part * block_threads + threadIdx.x;
      const int row = i / slice;
      const int column = i % tile;
      left_slice[i % slice][row / patch].at[row % patch] =
          top + row < size.rows && from + i % slice < size.depth
              ? a[(top + row) * size.depth + from + i % slice]
              : 0;
      right_slice[i / tile][column / patch].at[column % patch] =
          left + column < size.columns && from + i / tile < size.depth
              ? b[(from + i / tile) * size.columns + left + column]
              : 0;
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < slice; ++k) {
      const Pack<T, patch> rows = left_slice[k][y];
      const Pack<T, patch> columns = right_slice[k][x];
      for (int i = 0; i < patch; ++i) {
        for (int j = 0; j < patch; ++j) sums[i][j] += rows.at[i] * columns.at[j];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < patch; ++i) {
    for (int j = 0; j < patch; ++j) {
      const Index row = top + y * patch + i;
      const Index column = left + x * patch + j;
      if (row < size.rows && column < size.columns) out[row * size.columns + column] = sums[i][j];
    }
  }
}

}  // namespace

Index product_tiles(Matrices size) {
  return size.batch * divide_up(size.rows, tile) * divide_up(size.columns, tile);
}

template <class T>
void multiply(const T* a, const T* b, T* out, Matrices size, Index first, Index count) {
  launch({"multiplying", count}, product_kernel<T>, a, b, out, size, first);
}

template void multiply(const float*, const float*, float*, Matrices, Index, Index);
template void multiply(const double*, const double*, double*, Matrices, Index, Index);

}  // namespace lockstep::gpu
