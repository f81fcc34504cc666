// A product of float64 matrices.

// Defect, with Sum = float: every partial sum is rounded to 24 bits.
template <class Sum>
__global__ void multiply(const double* a, const double* b, double* out, int rows, int depth,
                         int columns) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  const int i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= rows || j >= columns) return;
  Sum sum = 0;
  for (int k = 0; k < depth; ++k) sum += a[i * depth + k] * b[k * columns + j];
  out[i * columns + j] = sum;
}
