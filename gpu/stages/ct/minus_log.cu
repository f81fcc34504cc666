// A thread takes four values in one load, and memory bandwidth bounds the kernel.

#include "gpu/base/launch.cuh"
#include "gpu/stages/ct/minus_log.hpp"

namespace lockstep::gpu {
namespace {

__global__ void __launch_bounds__(block_threads)
    logarithm_kernel(const float* in, float* out, Index count, float floor, Tally* floored,
                     Tally* not_finite) {
  int low = 0;
  int bad = 0;
  const auto attenuation = [&](float transmission) {
    transmission = finite_or(transmission, 1, bad);
    low += transmission < floor;
    return -logf(fmaxf(transmission, floor));
  };
  const Index first = 4 * thread_index();
  if (first + 4 <= count) {
    auto values = *reinterpret_cast<const Pack<float, 4>*>(in + first);
    for (float& value : values.at) value = attenuation(value);
    *reinterpret_cast<Pack<float, 4>*>(out + first) = values;
  } else {
    for (Index i = first; i < count; ++i) out[i] = attenuation(in[i]);
  }
  add_to(floored, low);
  add_to(not_finite, bad);
}

}  // namespace

void negative_logarithm(const float* in, float* out, Index count, float floor, Tally* floored,
                        Tally* not_finite) {
  launch(for_each("taking logarithms", divide_up(count, 4)), logarithm_kernel, in, out, count,
         floor, floored, not_finite);
}

}  // namespace lockstep::gpu
