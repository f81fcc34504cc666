#include <cmath>
#include <numbers>

#include "gpu/base/each.cuh"
#include "gpu/stages/images/find_drift.hpp"

namespace lockstep::gpu {
namespace {

struct Peak {
  double value;
  Index index;
};

constexpr Index peak_share = 64;

/// Keeps the first greatest of every `peak_share` of a frame's `length` candidates.
template <class Candidate>
DeviceBuffer<Peak> greatest_peaks(Index frames, Index length, Candidate candidate) {
  const Index threads = divide_up(length, peak_share);
  const DeviceBuffer<Peak> peaks(frames * threads);
  each("finding peaks", frames * threads, [=, out = peaks.data()] __device__(Index thread) {
    Peak best = candidate(thread / threads, thread % threads);
    for (Index i = thread % threads + threads; i < length; i += threads) {
      const Peak other = candidate(thread / threads, i);
      if (other.value > best.value || (other.value == best.value && other.index < best.index))
        best = other;
    }
    out[thread] = best;
  });
  return peaks;
}

template <class T>
struct SurfaceValue {
  const Complex<T>* values;
  Index length;

  __device__ Peak operator()(Index frame, Index i) const {
    return {values[frame * length + i].re, i};
  }
};

struct PartialPeak {
  const Peak* peaks;
  Index length;

  __device__ Peak operator()(Index frame, Index i) const { return peaks[frame * length + i]; }
};

}  // namespace

template <class T>
void PhaseCorrelation<T>::window(const T* in, Complex<T>* out, Volumes shape) {
  const auto sums = sum_segments("taking means", shape.count, shape.voxels(),
                                 [=] __device__(Index i) { return Totals{in[i]}; });
  each_voxel("windowing", shape, [=, totals = sums.data()] __device__(Index i, const Voxel& at) {
    double value = in[i] - totals[at.volume].first / static_cast<double>(shape.voxels());
    for (int axis = 0; axis < shape.dimensions; ++axis) {
      const AxisPosition view = axis_at(shape, at, axis);
      value *= power(sinpi((view.position + 0.5) / view.length));
    }
    out[i] = {static_cast<T>(value), 0};
  });
}

template <class T>
void PhaseCorrelation<T>::whiten(const Complex<T>* frames, const Complex<T>* references,
                                 Index reference_stride, Complex<T>* out, Volumes shape,
                                 double floor, double width) {
  const Index voxels = shape.voxels();
  const Index lag = voxels - reference_stride;
  const auto sums = sum_segments("summing spectra", shape.count, voxels, [=] __device__(Index i) {
    return Totals{sqrt(power(frames[i])) * sqrt(power(references[i - i / voxels * lag]))};
  });
  const double rate = -2 * power(std::numbers::pi * width);
  each_voxel("whitening", shape, [=, totals = sums.data()] __device__(Index i, const Voxel& at) {
    const double sum = totals[at.volume].first;
    const double least = isfinite(sum) ? floor * sum / static_cast<double>(voxels) : NAN;
    const Complex<T> reference = references[i - at.volume * lag];
    auto cross =
        Complex<double>{frames[i].re, frames[i].im} * Complex<double>{reference.re, -reference.im};
    cross = cross *
            quotient(exp(rate * squared_frequency(shape, at)), hypot(cross.re, cross.im) + least);
    out[i] = {static_cast<T>(cross.re), static_cast<T>(cross.im)};
  });
}

template <class T>
void PhaseCorrelation<T>::locate_peaks(const Complex<T>* surfaces, Volumes shape, double* places) {
  const Index voxels = shape.voxels();
  DeviceBuffer<Peak> peaks = greatest_peaks(shape.count, voxels, SurfaceValue<T>{surfaces, voxels});
  for (Index left = divide_up(voxels, peak_share); left > 1; left = divide_up(left, peak_share))
    peaks = greatest_peaks(shape.count, left, PartialPeak{peaks.data(), left});
  each("refining peaks", shape.count, [=, found = peaks.data()] __device__(Index frame) {
    const auto [top, peak] = found[frame];
    for (int axis = 0; axis < shape.dimensions; ++axis) {
      const AxisPosition view = axis_at(shape, {}, axis);
      const Index own = peak / view.stride % view.length;
      const auto height = [&, top = top, peak = peak](Index index) {
        const Index offset = (index % view.length - own) * view.stride;
        return log(fmax(surfaces[frame * voxels + peak + offset].re / top, 1e-3));
      };
      const double before = height(own + view.length - 1);
      const double after = height(own + 1);
      const double place = static_cast<double>(own > view.length / 2 ? own - view.length : own) +
                           quotient(before - after, before + after) / 2;
      places[(frame + 1) * shape.dimensions - 1 - axis] = isnan(top) ? top : top > 0 ? place : 0;
    }
  });
}

template struct PhaseCorrelation<float>;
template struct PhaseCorrelation<double>;

}  // namespace lockstep::gpu
