// A small Thrust imaging program with taps (docs/taps.md). It smooths a noisy picture by diffusion,
// and divides it by its mean. With --defect, the sum for that mean starts from 0 in place of 0.0,
// so Thrust adds integers.

#include <cstdio>
#include <string>

#include <lockstep/tap.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/tabulate.h>

namespace {

constexpr int height = 200;
constexpr int width = 301;

struct NoisyDisc {
  __device__ float operator()(int i) const {
    const float radius = hypotf(i % width - 150.0F, i / width - 100.0F);
    const float noise = (i * 2654435761U ^ i * i * 40503U) % 1024 / 1024.0F;
    return 1.5F + 2 / (1 + expf(0.5F * (radius - 70))) + noise;
  }
};

struct Diffuse {
  const float* in;

  __device__ float operator()(int i) const {
    const int x = i % width;
    const int y = i / width;
    const float around = in[x > 0 ? i - 1 : i] + in[x + 1 < width ? i + 1 : i] +
                         in[y > 0 ? i - width : i] + in[y + 1 < height ? i + width : i];
    return 0.2F * in[i] + 0.2F * around;
  }
};

struct ScaleInto {
  const float* in;
  float factor;
  char* rows;
  size_t pitch;

  __device__ void operator()(int i) const {
    reinterpret_cast<float*>(rows + i / width * pitch)[i % width] = factor * in[i];
  }
};

}  // namespace

int main(int argc, char** argv) try {
  const bool defect = argc > 1 && std::string(argv[1]) == "--defect";
  thrust::device_vector<float> image(height * width);
  thrust::device_vector<float> next(height * width);
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  const auto on_stream = thrust::cuda::par_nosync.on(stream);

  thrust::tabulate(on_stream, image.begin(), image.end(), NoisyDisc{});
  LOCKSTEP_TAP_DEVICE("picture", image.data().get(), "float32", stream, height, width);

  for (int step = 0; step < 3; ++step) {
    thrust::tabulate(on_stream, next.begin(), next.end(), Diffuse{image.data().get()});
    image.swap(next);
    LOCKSTEP_TAP_DEVICE("diffused", image.data().get(), "float32", stream, height, width);
  }

  float mean = defect ? thrust::reduce(on_stream, image.begin(), image.end(), 0)
                      : thrust::reduce(on_stream, image.begin(), image.end(), 0.0);
  mean /= height * width;
  LOCKSTEP_TAP("mean", &mean, "float32", 1);

  void* result = nullptr;
  size_t pitch = 0;
  cudaMallocPitch(&result, &pitch, width * sizeof(float), height);
  thrust::for_each_n(on_stream, thrust::counting_iterator<int>(0), height * width,
                     ScaleInto{image.data().get(), 1 / mean, static_cast<char*>(result), pitch});
  LOCKSTEP_TAP_PITCHED("normalised", result, "float32", pitch, stream, height, width);

  std::printf("mean %.7g\n", mean);
  return cudaFree(result) == cudaSuccess ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
