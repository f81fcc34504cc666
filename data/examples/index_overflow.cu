// Transposes an image of bytes.
#include <cstdint>

// Defect, with Offset = int: past 2^31 elements, the offsets wrap to negative numbers.
template <class Offset>
__global__ void transpose(const uint8_t* in, uint8_t* out, int width, int height) {
  const Offset x = blockIdx.x * blockDim.x + threadIdx.x;
  const Offset y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) out[x * height + y] = in[y * width + x];
}
