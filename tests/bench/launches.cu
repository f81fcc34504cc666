// A program of 10,000 launches over 1 GiB, for timing check and capture (docs/speed.md).
// usage: lockstep-bench-launches BUFFERS [pool]

#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void fill(float* values, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) values[i] = __sinf(0.001F * i);
}

__global__ void relax(const float4* in, float4* out, float gain, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= size) return;
  const float4 value = in[i];
  out[i] = {value.y + gain, value.z - gain, value.w + gain, value.x - gain};
}

int main(int argc, char** argv) {
  const int count = argc > 1 ? std::atoi(argv[1]) : 64;
  const int size = (1 << 28) / count;
  std::vector<float*> buffers(count);
  for (int i = 0; i < count; ++i) {
    if (argc <= 2 || i == 0) cudaMalloc(&buffers[i], sizeof(float) * size * (argc > 2 ? count : 1));
    if (argc > 2) buffers[i] = buffers[0] + size_t{1} * i * size;
    fill<<<size / 256, 256>>>(buffers[i], size);
  }
  for (int i = count; i < 10000; ++i) {
    relax<<<size / 1024, 256>>>(reinterpret_cast<float4*>(buffers[i % count]),
                                reinterpret_cast<float4*>(buffers[(i + 1) % count]), 1e-4F * i,
                                size / 4);
  }
  float first = 0;
  const cudaError_t status = cudaMemcpy(&first, buffers[0], sizeof first, cudaMemcpyDeviceToHost);
  std::printf("%g\n", first);
  return status;
}
