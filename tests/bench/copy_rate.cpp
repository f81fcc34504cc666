#include "tests/bench/copy_rate.hpp"

#ifdef LOCKSTEP_HAVE_CUDA
#include "core/base/stopwatch.hpp"
#include "gpu/runtime.hpp"
#endif

namespace lockstep::test {

double device_copy_rate() {
#ifdef LOCKSTEP_HAVE_CUDA
  constexpr Index bytes = Index{1} << 30;
  const auto from = gpu::allocate(bytes);
  const auto to = gpu::allocate(bytes);
  gpu::check(cudaMemsetAsync(from.get(), 0x5a, bytes, gpu::stream()), "filling");
  const auto seconds_for = [&](int copies) {
    const Stopwatch stopwatch;
    for (int i = 0; i < copies; ++i) {
      gpu::check(
          cudaMemcpyAsync(to.get(), from.get(), bytes, cudaMemcpyDeviceToDevice, gpu::stream()),
          "copying");
    }
    gpu::synchronize();
    return stopwatch.seconds();
  };
  seconds_for(5);
  return 2.0 * bytes * 20 / seconds_for(20);
#else
  return 0;
#endif
}

}  // namespace lockstep::test
