#include "gpu/base/each.cuh"
#include "gpu/stages/images/to_grey.hpp"

namespace lockstep::gpu {

template <class T>
void mix_channels(const T* in, LineSet lines, Index count, T* out) {
  tabulate("mixing channels", out, lines.outer * lines.inner, [=] __device__(Index i) {
    const T* first = in + i + i / lines.inner * (lines.length - 1) * lines.inner;
    double sum = 0;
    for (Index k = 0; k < count; ++k) sum += first[k * lines.inner];
    return static_cast<T>(sum / static_cast<double>(count));
  });
}

template void mix_channels(const float*, LineSet, Index, float*);
template void mix_channels(const double*, LineSet, Index, double*);

}  // namespace lockstep::gpu
