// An ordinary program with one of the gallery's kernels among 200 sound launches.
// usage: gallery-program EXAMPLE [corrected]

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <cuComplex.h>
#include <dlfcn.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/transform_scan.h>

#include "data/examples/block_sum.cuh"

// clang-format off
namespace block_race {
#include "data/examples/block_race.cu"
}
namespace missing_sync {
#include "data/examples/missing_sync.cu"
}
namespace warp_in_step {
#include "data/examples/warp_in_step.cu"
}
namespace uninitialised_shared {
#include "data/examples/uninitialised_shared.cu"
}
namespace uninitialised_scratch {
#include "data/examples/uninitialised_scratch.cu"
}
namespace unwritten_tail {
#include "data/examples/unwritten_tail.cu"
}
namespace tile_halo {
#include "data/examples/tile_halo.cu"
}
namespace index_overflow {
#include "data/examples/index_overflow.cu"
}
namespace texture_interpolation {
#include "data/examples/texture_interpolation.cu"
}
namespace float_accumulator {
#include "data/examples/float_accumulator.cu"
}
namespace half_pixel {
#include "data/examples/half_pixel.cu"
}
namespace illegal_address {
#include "data/examples/illegal_address.cu"
}
namespace endless_loop {
#include "data/examples/endless_loop.cu"
}
namespace overwritten_input {
#include "data/examples/overwritten_input.cu"
}
namespace stale_counter {
#include "data/examples/stale_counter.cu"
}
namespace old_architecture {
#include "data/examples/old_architecture.cu"
}
namespace precise_math {
#include "data/examples/fast_math.cu"
}
namespace fast_math {
#define sinf __sinf
#include "data/examples/fast_math.cu"
#undef sinf
}
// clang-format on

__global__ void blend(const float* in, float* out, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) out[i] = 0.5F * in[i] + 0.25F * (in[(i + 1) % size] + in[(i + 7) % size]);
}

__global__ void gather(const float* in, float* sums, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) atomicAdd(&sums[i % 16], in[i]);
}

struct AddSquare {
  __device__ float operator()(float sum, float value) const { return sum + value * value; }
};

struct Square {
  __host__ __device__ float operator()(float value) const { return value * value; }
};

namespace {

constexpr int width = 500;
constexpr int height = 300;
constexpr int size = width * height;
const dim3 tiles((width + 15) / 16, (height + 15) / 16);
const dim3 tile(16, 16);

unsigned blocks_for(int threads) { return (threads + 255) / 256; }

template <class T = float>
T* allocate(size_t count = size) {
  T* made = nullptr;
  cudaMalloc(&made, count * sizeof(T));
  return made;
}

template <class T = float>
T* noise(size_t count = size, double top = 1) {
  static std::mt19937 random;
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(top * random() / 0x1p32);
  T* made = allocate<T>(count);
  cudaMemcpy(made, values.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  return made;
}

template <class T>
void show(const T* from, size_t count = size) {
  std::vector<T> values(count);
  cudaMemcpy(values.data(), from, count * sizeof(T), cudaMemcpyDeviceToHost);
  std::printf("%.4g\n", std::accumulate(values.begin(), values.end(), 0.0));
}

void sound_launches() {
  float* now = noise();
  float* next = allocate();
  float* sums = allocate(16);
  cudaMemset(sums, 0, 16 * sizeof(float));
  for (int i = 0; i < 50; ++i) {
    blend<<<blocks_for(size), 256>>>(now, next, size);
    gather<<<blocks_for(size), 256>>>(next, sums, size);
    std::swap(now, next);
  }
  show(sums, 16);
}

cudaTextureObject_t texture_of(const float* values, bool interpolated) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaMallocArray(&resource.res.array.array, &format, width, height);
  cudaMemcpy2DToArray(resource.res.array.array, 0, 0, values, 4 * width, 4 * width, height,
                      cudaMemcpyDeviceToDevice);
  cudaTextureDesc reading{};
  reading.addressMode[0] = reading.addressMode[1] = cudaAddressModeClamp;
  reading.filterMode = interpolated ? cudaFilterModeLinear : cudaFilterModePoint;
  cudaTextureObject_t made = 0;
  cudaCreateTextureObject(&made, &resource, &reading, nullptr);
  return made;
}

/// Loads PTX through the driver's own interface.
void twice(const char* entry, float* in, float* out, unsigned count) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* module = nullptr;
  void* function = nullptr;
  void* arguments[] = {&in, &out, &count};
  using U = unsigned;
  reinterpret_cast<int (*)(void**, const char*)>(dlsym(driver, "cuModuleLoad"))(
      &module, "data/examples/past_the_end.ptx");
  reinterpret_cast<int (*)(void**, void*, const char*)>(dlsym(driver, "cuModuleGetFunction"))(
      &function, module, entry);
  reinterpret_cast<int (*)(void*, U, U, U, U, U, U, U, void*, void**, void**)>(
      dlsym(driver, "cuLaunchKernel"))(function, blocks_for(count + 1), 1, 1, 256, 1, 1, 0, nullptr,
                                       arguments, nullptr);
}

const std::map<std::string, void (*)(bool sound, float* in, float* out)> examples{
    {"block_race",
     [](bool sound, float*, float*) {
       double* in = noise<double>(1024 * 2048);
       double* partial = allocate<double>(4 * 1024);
       double* out = allocate<double>(1024);
       if (sound) block_race::partial_sums<<<dim3(4, 1024), 256>>>(in, partial, 2048);
       if (sound) block_race::total_sums<<<4, 256>>>(partial, out, 1024, 4);
       if (!sound) block_race::row_sums<<<dim3(4, 1024), 256>>>(in, partial, out, 2048);
       show(out, 1024);
     }},
    {"missing_sync",
     [](bool sound, float* in, float* out) {
       const auto kernel = sound ? missing_sync::transpose<true> : missing_sync::transpose<false>;
       kernel<<<dim3(16, 10), dim3(32, 32)>>>(in, out, width, height);
       show(out);
     }},
    {"warp_in_step",
     [](bool sound, float* in, float* out) {
       const auto kernel = sound ? warp_in_step::row_sums_corrected : warp_in_step::row_sums;
       kernel<<<height, 32>>>(in, out, width);
       show(out, height);
     }},
    {"uninitialised_shared",
     [](bool sound, float* in, float* out) {
       const auto kernel =
           sound ? uninitialised_shared::row_sums<true> : uninitialised_shared::row_sums<false>;
       kernel<<<height, 256, 1024>>>(in, out, 200);
       show(out, height);
     }},
    {"uninitialised_scratch",
     [](bool sound, float* in, float* out) {
       float* sums = allocate(width);
       if (sound) uninitialised_scratch::clear<<<2, 256>>>(sums, width);
       uninitialised_scratch::accumulate<<<dim3(2, height), 256>>>(in, sums, width);
       uninitialised_scratch::divide<<<2, 256>>>(sums, out, width, height);
       show(out, width);
     }},
    {"past_the_end",
     [](bool sound, float* in, float*) {
       float* out = allocate(1024);
       twice(sound ? "twice_corrected" : "twice", in, out, 1024);
       show(out, 1024);
     }},
    {"unwritten_tail",
     [](bool sound, float* in, float*) {
       constexpr int count = 10003;
       const auto* values = reinterpret_cast<const cuComplex*>(in);
       auto* out = allocate<cuComplex>(count);
       const auto kernel = sound ? unwritten_tail::multiply_corrected : unwritten_tail::multiply;
       kernel<<<blocks_for(count / 4 + 1), 256>>>(values, values + count, out, count);
       show(&out->x, 2 * count);
     }},
    {"tile_halo",
     [](bool sound, float* in, float* out) {
       const float weights[9] = {0.1F, 0.2F, 0.1F, 0.05F, 0.3F, 0.05F, 0.1F, 0.04F, 0.06F};
       cudaMemcpyToSymbol(tile_halo::weights, weights, sizeof weights);
       const auto kernel = sound ? tile_halo::filter<true> : tile_halo::filter<false>;
       kernel<<<tiles, tile>>>({in, width, height}, out);
       show(out);
     }},
    {"index_overflow",
     [](bool sound, float*, float*) {
       constexpr size_t side = 46400;
       auto* in = allocate<uint8_t>(side * side);
       auto* out = allocate<uint8_t>(side * side);
       cudaMemset(in, 3, side * side);
       const auto kernel =
           sound ? index_overflow::transpose<int64_t> : index_overflow::transpose<int>;
       kernel<<<dim3(side / 16, side / 16), tile>>>(in, out, side, side);
       show(out + side * (side - 1), side);
     }},
    {"texture_interpolation",
     [](bool sound, float* in, float* out) {
       const auto kernel =
           sound ? texture_interpolation::resample_corrected : texture_interpolation::resample;
       kernel<<<tiles, tile>>>(texture_of(in, !sound), out, width, height, 0.3F);
       show(out);
     }},
    {"float_accumulator",
     [](bool sound, float*, float*) {
       double* left = noise<double>(200 * 300);
       double* right = noise<double>(300 * 100);
       double* out = allocate<double>(200 * 100);
       const auto kernel =
           sound ? float_accumulator::multiply<double> : float_accumulator::multiply<float>;
       kernel<<<tiles, tile>>>(left, right, out, 200, 300, 100);
       show(out, 200 * 100);
     }},
    {"half_pixel",
     [](bool sound, float* in, float* out) {
       std::vector<float> waves(size);
       for (int i = 0; i < size; ++i)
         waves[i] = std::sin(0.05F * (i % width)) + std::cos(0.03F * (i / width));
       cudaMemcpy(in, waves.data(), size * sizeof(float), cudaMemcpyHostToDevice);
       const auto kernel = sound ? half_pixel::resample<true> : half_pixel::resample<false>;
       kernel<<<tiles, tile>>>(in, out, width, height, 0.3F);
       show(out);
     }},
    {"thrust_initial_value",
     [](bool sound, float* in, float*) {
       std::printf("%.4g\n", sound ? thrust::reduce(thrust::device, in, in + size, 0.0F)
                                   : thrust::reduce(thrust::device, in, in + size, 0));
     }},
    {"thrust_scan",
     [](bool sound, float* in, float* out) {
       if (sound)
         thrust::transform_exclusive_scan(thrust::device, in, in + 10000, out, Square(), 0.0F,
                                          thrust::plus<float>());
       if (!sound) thrust::exclusive_scan(thrust::device, in, in + 10000, out, 0.0F, AddSquare());
       show(out, 10000);
     }},
    {"illegal_address",
     [](bool sound, float* in, float* out) {
       const auto kernel =
           sound ? illegal_address::differences_corrected : illegal_address::differences;
       kernel<<<blocks_for(size), 256>>>(in, out, size);
       show(out);
     }},
    {"endless_loop",
     [](bool sound, float* in, float* out) {
       const auto kernel = sound ? endless_loop::square_root_corrected : endless_loop::square_root;
       kernel<<<blocks_for(size), 256>>>(in, out, size);
       show(out);
     }},
    {"overwritten_input",
     [](bool sound, float* in, float* out) {
       float* rows = sound ? allocate() : in;
       if (sound) overwritten_input::copy<<<blocks_for(size), 256>>>(in, rows, size);
       overwritten_input::row_maxima<<<height, 256>>>(rows, out, width);
       show(out, height);
       show(in);
     }},
    {"stale_counter",
     [](bool sound, float* in, float* out) {
       float* partial = allocate(blocks_for(size));
       for (const float* values : {in, noise()}) {
         const auto kernel = sound ? stale_counter::sum<true> : stale_counter::sum<false>;
         kernel<<<blocks_for(size), 256>>>(values, partial, out, size);
         show(out, 1);
       }
     }},
    {"old_architecture",
     [](bool sound, float*, float*) {
       int* out = allocate<int>(height);
       const auto kernel = sound ? old_architecture::row_sums<16> : old_architecture::row_sums<8>;
       kernel<<<height, 32>>>(noise<unsigned char>(size, 255), out, width);
       show(out, height);
     }},
    {"fast_math",
     [](bool sound, float* in, float* out) {
       const auto kernel = sound ? precise_math::sine : fast_math::sine;
       kernel<<<blocks_for(size), 256>>>(in, out, size, 0.001F);
       show(out);
     }},
    {"too_many_threads",
     [](bool sound, float* in, float* out) {
       blend<<<size / 100, sound ? 100 : 2000>>>(in, out, size);
     }},
    {"graph", [](bool sound, float* in, float* out) {
       cudaStream_t stream = nullptr;
       cudaStreamCreate(&stream);
       cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
       cudaMemsetAsync(out, 0, size * sizeof(float), stream);
       const auto kernel = sound ? missing_sync::transpose<true> : missing_sync::transpose<false>;
       kernel<<<dim3(16, 10), dim3(32, 32), 0, stream>>>(in, out, width, height);
       gather<<<blocks_for(size), 256, 0, stream>>>(out, in, size);
       cudaGraph_t graph = nullptr;
       cudaGraphExec_t executable = nullptr;
       cudaStreamEndCapture(stream, &graph);
       cudaGraphInstantiate(&executable, graph, 0);
       for (int i = 0; i < 3; ++i) cudaGraphLaunch(executable, stream);
       show(in, 16);
     }}};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2 || !examples.contains(argv[1])) return 2;
  sound_launches();
  float* in = noise();
  examples.at(argv[1])(argc > 2, in, allocate());
  sound_launches();
}
