// Row sums of a float64 matrix. Several blocks share a row, and each leaves a partial sum.
#include "block_sum.cuh"

__device__ void sum_part(const double* in, double* partial, int width) {
  const double* row = in + size_t{blockIdx.y} * width;
  double sum = 0;
  for (int x = blockIdx.x * block_size + threadIdx.x; x < width; x += gridDim.x * block_size)
    sum += row[x];
  sum = block_sum(sum);
  if (threadIdx.x == 0) partial[blockIdx.y * gridDim.x + blockIdx.x] = sum;
}

__device__ double add_parts(const double* partial, int row, int parts) {
  double sum = 0;
  for (int part = 0; part < parts; ++part) sum += partial[row * parts + part];
  return sum;
}

// Defect: the row's last block adds up the parts, but nothing makes it wait for the others.
__global__ void row_sums(const double* in, double* partial, double* out, int width) {
  sum_part(in, partial, width);
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)
    out[blockIdx.y] = add_parts(partial, blockIdx.y, gridDim.x);
}

// Corrected: a second launch starts only when every block of the first has finished.
__global__ void partial_sums(const double* in, double* partial, int width) {
  sum_part(in, partial, width);
}

__global__ void total_sums(const double* partial, double* out, int height, int parts) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < height) out[row] = add_parts(partial, row, parts);
}
