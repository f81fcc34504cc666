// Sums of rows no longer than a block, in dynamic shared memory.

template <bool pad>
__global__ void row_sums(const float* in, float* out, int width) {
  extern __shared__ float sums[];
  const int x = threadIdx.x;
  if (x < width) sums[x] = in[blockIdx.x * width + x];
  // Defect, with pad = false: the slots beyond the row's end are summed, whatever they hold.
  if (pad && x >= width) sums[x] = 0;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (x < half) sums[x] += sums[x + half];
    __syncthreads();
  }
  if (x == 0) out[blockIdx.x] = sums[0];
}
