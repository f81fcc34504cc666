// Column means, through sums that atomics gather in scratch memory.

// Defect, unless `clear` runs first: the sums start from whatever the scratch held. New memory is
// often zero, so the first call in a process tends to be right.
__global__ void clear(float* sums, int width) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x < width) sums[x] = 0;
}

__global__ void accumulate(const float* in, float* sums, int width) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x < width) atomicAdd(&sums[x], in[blockIdx.y * width + x]);
}

__global__ void divide(const float* sums, float* out, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x < width) out[x] = sums[x] / height;
}
