// Kernels in a file that only nvcc compiles, for the tests.
#include <iostream>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace project {

static __constant__ float gain;

template <class T>
__global__ void scale(T* d_Dst, T* d_Src, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) d_Dst[i] = gain * static_cast<float>(d_Src[i]);
}

__global__ void tally(float* first, __half* second, int* third, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= size) return;
  second[i] = first[i];
  atomicAdd(third, 1);
}

// The value that it reads past the end is never used, so only compute-sanitizer sees that.
__global__ void peek(const volatile float* in, float* out, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= size) return;
  const float next = in[i + 1];
  out[i] = size < 0 ? next : in[i];
}

template __global__ void scale(float*, float*, int);

void defined_elsewhere();

}  // namespace project

int main() {
  project::defined_elsewhere();
  std::cout << "done\n";
}
