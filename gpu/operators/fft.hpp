#pragma once

#include "gpu/array/fft.hpp"
#include "gpu/operators/linear_operator.hpp"

namespace lockstep::gpu::operators {

/// The unnormalised Fourier transform of each complex volume, with the origin first on both sides.
template <class T>
LinearOperator<T> fft(FftPlans& plans, const Volumes& shape) {
  const auto transform = [&](bool inverse) {
    return [&plans, shape, inverse](const T* in, T* out) {
      plans.transform(dtype_of<T>(), shape, in, out, inverse);
    };
  };
  return {2 * shape.size(), 2 * shape.size(), transform(false), transform(true), true};
}

}  // namespace lockstep::gpu::operators
