#include "gpu/base/each.cuh"
#include "gpu/solvers/cgls_kernels.hpp"

namespace lockstep::gpu {

template <class T>
void CglsKernels<T>::advance(T* out, Index count, const T* x, double sign, const T* y,
                             StepLength step) {
  each("taking a step", count, [=] __device__(Index i) {
    const double curvature =
        step.image->first + (step.penalty > 0 ? step.penalty * step.direction->second : 0);
    out[i] = x[i] + static_cast<T>(sign * quotient(step.before->first, curvature)) * y[i];
  });
}

template <class T>
void CglsKernels<T>::next_direction(T* out, Index count, const T* gradient, const T* direction,
                                    const Totals* now, const Totals* before, ResidualScale by,
                                    T* residual) {
  each("updating the direction", count, [=] __device__(Index i) {
    out[i] = gradient[i] + static_cast<T>(quotient(now->second, before->second)) * direction[i];
    if (i == 0)
      *residual = static_cast<T>(
          quotient(sqrt(now->second), *by.scale + *by.gain * sqrt(by.residual->second)));
  });
}

template struct CglsKernels<float>;
template struct CglsKernels<double>;

}  // namespace lockstep::gpu
