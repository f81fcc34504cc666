// The greatest value of each row, found by folding the row onto itself.

// Defect, if the row is the stage's input: the result is right, but the input is spoilt.
__global__ void row_maxima(float* rows, float* out, int width) {
  float* row = rows + blockIdx.x * width;
  for (int length = width; length > 1; length = (length + 1) / 2) {
    for (int x = threadIdx.x; x < length / 2; x += blockDim.x)
      row[x] = fmaxf(row[x], row[length - 1 - x]);
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = row[0];
}

// Corrected: this kernel runs first, and row_maxima then folds the copy.
__global__ void copy(const float* in, float* out, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) out[i] = in[i];
}
