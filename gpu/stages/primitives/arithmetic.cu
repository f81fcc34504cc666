// A thread takes one element, and memory bounds the kernels.

#include "gpu/stages/primitives/arithmetic.hpp"
#include "gpu/stages/primitives/operation.cuh"

namespace lockstep::gpu {
namespace {

__device__ Index wrapped(Index i, Index period) {
  if (i < period) return i;
  return period == 1 ? 0 : i % period;
}

template <class T>
__global__ void real_kernel(const T* __restrict__ a, const T* __restrict__ b, T* __restrict__ out,
                            Index size, Index period, Operation op) {
  const Index i = thread_index();
  if (i < size) out[i] = apply(op, a[i], b[wrapped(i, period)]);
}

template <class T>
__global__ void complex_kernel(const Pack<T, 2>* __restrict__ a, const Pack<T, 2>* __restrict__ b,
                               Pack<T, 2>* __restrict__ out, Index size, Index period,
                               Operation op) {
  const Index i = thread_index();
  if (i >= size) return;
  const Pack<T, 2> x = a[i];
  Pack<T, 2> y = b[wrapped(i, period)];
  if (op == Operation::add || op == Operation::subtract) {
    out[i] = {apply(op, x.at[0], y.at[0]), apply(op, x.at[1], y.at[1])};
    return;
  }
  T magnitude = 1;
  if (op == Operation::divide) {  // x / y = x conj(y / |y|) / |y|, which stays in range.
    magnitude = hypot(y.at[0], y.at[1]);
    y = {y.at[0] / magnitude, -y.at[1] / magnitude};
  }
  out[i] = {(x.at[0] * y.at[0] - x.at[1] * y.at[1]) / magnitude,
            (x.at[0] * y.at[1] + x.at[1] * y.at[0]) / magnitude};
}

}  // namespace

template <class T>
void combine(const T* a, const T* b, T* out, Index size, Index period, Operation op, bool complex) {
  const Launch shape = for_each("combining", size);
  if (!complex) return launch(shape, real_kernel<T>, a, b, out, size, period, op);
  using Pair = Pack<T, 2>;
  launch(shape, complex_kernel<T>, reinterpret_cast<const Pair*>(a),
         reinterpret_cast<const Pair*>(b), reinterpret_cast<Pair*>(out), size, period, op);
}

template void combine(const float*, const float*, float*, Index, Index, Operation, bool);
template void combine(const double*, const double*, double*, Index, Index, Operation, bool);

}  // namespace lockstep::gpu
