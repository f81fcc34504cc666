#include <cmath>
#include <numbers>

#include "gpu/base/each.cuh"
#include "gpu/stages/images/find_drift.hpp"

namespace lockstep::gpu {

template <class T>
void PhaseCorrelation<T>::window(const T* in, Complex<T>* out, Volumes shape) {
  const auto sum = sum_segments("taking a mean", 1, shape.size(),
                                [=] __device__(Index i) { return Totals{in[i]}; });
  each_voxel("windowing", shape, [=, total = sum.data()] __device__(Index i, const Voxel& at) {
    double value = in[i] - total->first / static_cast<double>(shape.size());
    for (int axis = 0; axis < shape.dimensions; ++axis) {
      const AxisPosition view = axis_at(shape, at, axis);
      value *= power(sinpi((view.position + 0.5) / view.length));
    }
    out[i] = {static_cast<T>(value), 0};
  });
}

template <class T>
bool PhaseCorrelation<T>::whiten(const Complex<T>* frame, const Complex<T>* reference,
                                 Complex<T>* out, Volumes shape, double floor, double width) {
  const double sum = total_of("summing a spectrum", shape.size(), [=] __device__(Index i) {
                       return Totals{sqrt(power(frame[i])) * sqrt(power(reference[i]))};
                     }).first;
  const double least = floor * sum / static_cast<double>(shape.size());
  const double rate = -2 * power(std::numbers::pi * width);
  each_voxel("whitening", shape, [=] __device__(Index i, const Voxel& at) {
    auto cross = Complex<double>{frame[i].re, frame[i].im} *
                 Complex<double>{reference[i].re, -reference[i].im};
    cross = cross *
            quotient(exp(rate * squared_frequency(shape, at)), hypot(cross.re, cross.im) + least);
    out[i] = {static_cast<T>(cross.re), static_cast<T>(cross.im)};
  });
  return std::isfinite(sum);
}

template struct PhaseCorrelation<float>;
template struct PhaseCorrelation<double>;

}  // namespace lockstep::gpu
