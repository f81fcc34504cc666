// Multiplies complex numbers, four to a thread.
#include <cuComplex.h>

// Defect: the last one to three elements belong to no whole group, and no thread writes them.
__global__ void multiply(const cuComplex* a, const cuComplex* b, cuComplex* out, int size) {
  const int group = blockIdx.x * blockDim.x + threadIdx.x;
  if (group >= size / 4) return;
  for (int i = 4 * group; i < 4 * group + 4; ++i) out[i] = cuCmulf(a[i], b[i]);
}

__global__ void multiply_corrected(const cuComplex* a, const cuComplex* b, cuComplex* out,
                                   int size) {
  const int group = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = 4 * group; i < min(size, 4 * group + 4); ++i) out[i] = cuCmulf(a[i], b[i]);
}
