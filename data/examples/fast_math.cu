// The sines of small angles.

// Defect, with --use_fast_math: sinf becomes __sinf, whose error is absolute, and so large here.
__global__ void sine(const float* in, float* out, int size, float scale) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) out[i] = sinf(scale * in[i]);
}
