// Kernels that take each kind of argument, for the tests.
#include <cuComplex.h>
#include <stdint.h>
#include <stdio.h>

struct Mixed {
  char small;
  double wide;
  const float* values;
  short counts[3];
};

namespace tables {
__constant__ float taps[4];
}
__constant__ int bias;

extern "C" __global__ void twice(const float* in, float* out, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) out[i] = 2 * in[i];
}

__global__ void __launch_bounds__(32)
    echo(Mixed mixed, cuComplex z, uint64_t big, bool flag, double* out) {
  const double values[] = {static_cast<double>(mixed.small),
                           mixed.wide,
                           mixed.values[1],
                           static_cast<double>(mixed.counts[2]),
                           z.x,
                           z.y,
                           static_cast<double>(big),
                           static_cast<double>(flag),
                           tables::taps[2],
                           static_cast<double>(bias)};
  for (int i = 0; i < 10; ++i) out[i] = values[i];
  printf("echo %d\n", bias);
}

__global__ void negate_and_count(double* values, unsigned* count, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= size) return;
  values[i] = -values[i];
  atomicAdd(count, 1);
}

__global__ void count_bytes(const uint8_t* in, unsigned* counts, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) atomicAdd(&counts[in[i]], 1);
}

__global__ void fetch(cudaTextureObject_t flat, cudaTextureObject_t volume,
                      cudaTextureObject_t wrapped, float* out) {
  out[0] = tex1Dfetch<float>(flat, 5);
  out[1] = tex3D<float>(volume, 1.5F, 0.5F, 1.5F);
  out[2] = tex3D<float>(wrapped, 1.25F, 0.75F, 0.25F);
}

__global__ void reverse(const float* in, float* out) {
  extern __shared__ float row[];
  for (int i = threadIdx.x; i < 16000; i += blockDim.x) row[i] = in[i];
  __syncthreads();
  for (int i = threadIdx.x; i < 16000; i += blockDim.x) out[i] = row[15999 - i];
}

// Zero, unless one of the products is fused with the subtraction.
extern "C" __global__ void cancel(const float* in, const float* same, float* out, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) out[i] = sqrtf(in[i] * in[i] - same[i] * same[i]);
}

#ifndef __CUDACC_RTC__
int main() { return 0; }
#endif
