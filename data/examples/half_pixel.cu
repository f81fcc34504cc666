// Samples each row a fraction of a pixel to the right, by linear interpolation.

// Pixel i covers i to i + 1, so its value lies at i + 0.5.
template <bool centred>
__global__ void resample(const float* in, float* out, int width, int height, float fraction) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const float position = x + 0.5F + fraction;
  // Defect, with centred = false: a position is used as an index, half a pixel off.
  const float index = centred ? position - 0.5F : position;
  const int below = static_cast<int>(index);
  const float weight = index - below;
  const float* row = in + y * width;
  out[y * width + x] =
      (1 - weight) * row[min(below, width - 1)] + weight * row[min(below + 1, width - 1)];
}
