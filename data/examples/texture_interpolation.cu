// Samples each row a fraction of a pixel to the right.

// Defect: the texture unit rounds its interpolation weights to multiples of 1/256.
__global__ void resample(cudaTextureObject_t in, float* out, int width, int height,
                         float fraction) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) out[y * width + x] = tex2D<float>(in, x + 0.5F + fraction, y + 0.5F);
}

// Corrected: it fetches both neighbours unfiltered, and interpolates in float32.
__global__ void resample_corrected(cudaTextureObject_t in, float* out, int width, int height,
                                   float fraction) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  out[y * width + x] = (1 - fraction) * tex2D<float>(in, x + 0.5F, y + 0.5F) +
                       fraction * tex2D<float>(in, x + 1.5F, y + 0.5F);
}
