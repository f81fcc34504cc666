// The sum of an array in one launch: the block that finishes last adds up the partial sums.
#include "block_sum.cuh"

__device__ unsigned finished = 0;

template <bool reset>
__global__ void sum(const float* in, volatile float* partial, float* out, int size) {
  const int i = blockIdx.x * block_size + threadIdx.x;
  const float part = block_sum(i < size ? in[i] : 0);
  if (threadIdx.x != 0) return;
  partial[blockIdx.x] = part;
  __threadfence();
  if (atomicAdd(&finished, 1) != gridDim.x - 1) return;
  __threadfence();
  float total = 0;
  for (unsigned block = 0; block < gridDim.x; ++block) total += partial[block];
  *out = total;
  // Defect, with reset = false: in the next call, no block finds that it is the last.
  if (reset) finished = 0;
}
