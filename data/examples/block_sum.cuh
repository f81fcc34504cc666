#pragma once

constexpr int block_size = 256;

// The sum of one value from each thread of a block of 256, in every thread.
template <class T>
__device__ T block_sum(T value) {
  __shared__ T sums[block_size];
  sums[threadIdx.x] = value;
  __syncthreads();
  for (int half = block_size / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    __syncthreads();
  }
  return sums[0];
}
