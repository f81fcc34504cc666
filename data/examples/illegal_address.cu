// The difference of each element from the one before; the first has none, and gets 0.

// Defect: i is unsigned, so for the first element max() sees 4,294,967,295 and not -1.
__global__ void differences(const float* in, float* out, unsigned size) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) out[i] = in[i] - in[max(i - 1, 0U)];
}

__global__ void differences_corrected(const float* in, float* out, unsigned size) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) out[i] = in[i] - in[max(i, 1U) - 1];
}
