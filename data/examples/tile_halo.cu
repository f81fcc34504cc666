// A 3 x 3 correlation on 16 x 16 tiles, with its weights in constant memory.

struct Image {
  const float* pixels;
  int width;
  int height;
};

__constant__ float weights[3][3];

__device__ int clamp(int i, int low, int high) { return max(low, min(i, high)); }

template <bool whole_halo>
__global__ void filter(Image in, float* out) {
  __shared__ float tile[18][18];
  const int left = blockIdx.x * 16;
  const int top = blockIdx.y * 16;
  for (int k = threadIdx.y * 16 + threadIdx.x; k < 18 * 18; k += 256) {
    int x = left + k % 18 - 1;
    int y = top + k / 18 - 1;
    // Defect: the halo repeats the tile's own edge, as if that were the image's.
    if (!whole_halo) {
      x = clamp(x, left, left + 15);
      y = clamp(y, top, top + 15);
    }
    tile[k / 18][k % 18] =
        in.pixels[clamp(y, 0, in.height - 1) * in.width + clamp(x, 0, in.width - 1)];
  }
  __syncthreads();
  const int x = left + threadIdx.x;
  const int y = top + threadIdx.y;
  if (x >= in.width || y >= in.height) return;
  float sum = 0;
  for (int k = 0; k < 9; ++k)
    sum += weights[k / 3][k % 3] * tile[threadIdx.y + k / 3][threadIdx.x + k % 3];
  out[y * in.width + x] = sum;
}
