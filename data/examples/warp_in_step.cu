// Row sums, a warp for each row.

__device__ float lane_sum(const float* in, int width) {
  float sum = 0;
  for (int x = threadIdx.x; x < width; x += 32) sum += in[blockIdx.x * width + x];
  return sum;
}

// Defect: it assumes that a warp runs in step, so that each lane sees its neighbours' last stores.
// Nothing promises that, and the compiler keeps the sums in registers.
__global__ void row_sums(const float* in, float* out, int width) {
  __shared__ float sums[48];
  const int lane = threadIdx.x;
  sums[lane] = lane_sum(in, width);
  if (lane < 16) sums[32 + lane] = 0;
  __syncthreads();
  for (int half = 16; half > 0; half /= 2) sums[lane] += sums[lane + half];
  if (lane == 0) out[blockIdx.x] = sums[0];
}

// Corrected: a shuffle both moves the value and synchronises the lanes.
__global__ void row_sums_corrected(const float* in, float* out, int width) {
  float sum = lane_sum(in, width);
  for (int half = 16; half > 0; half /= 2) sum += __shfl_down_sync(~0U, sum, half);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}
