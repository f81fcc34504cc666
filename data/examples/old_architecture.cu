// Row sums of bytes, a warp for each row.

template <int first_step>
__global__ void row_sums(const unsigned char* in, int* out, int width) {
  int sum = 0;
  for (int x = threadIdx.x; x < width; x += 32) sum += in[blockIdx.x * width + x];
#if __CUDA_ARCH__ >= 800
  sum = __reduce_add_sync(~0U, sum);
#else
  // Defect, with a first step of 8: half of the lanes are left out. A new GPU runs this branch too
  // when a program holds no machine code for it, and the driver compiles the PTX of an old one.
  for (int step = first_step; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
#endif
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}
