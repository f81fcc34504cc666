// Transposes through a 32 x 32 tile in shared memory.

template <bool wait>
__global__ void transpose(const float* in, float* out, int width, int height) {
  __shared__ float tile[32][33];
  const int left = blockIdx.x * 32;
  const int top = blockIdx.y * 32;
  const int i = threadIdx.x;
  const int j = threadIdx.y;
  if (left + i < width && top + j < height) tile[j][i] = in[(top + j) * width + left + i];
  // Defect, with wait = false: a warp reads a column of the tile before others have written it.
  if (wait) __syncthreads();
  if (top + i < height && left + j < width) out[(left + j) * height + top + i] = tile[i][j];
}
