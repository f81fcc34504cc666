// The ramp filter. A block pads a line, transforms it there and back in shared memory, and crops
// it.

#include <numbers>

#include "core/stages/ct/projection_geometry.hpp"
#include "gpu/array/line_fft.cuh"
#include "gpu/base/each.cuh"
#include "gpu/stages/ct/ramp.hpp"

namespace lockstep::gpu {

void ramp_gain(FftPlans& plans, const double* window, Index length, double arc_step, float* gain) {
  const auto tap = [arc_step] __device__(Index n) {
    if (n % 2 == 0) return n == 0 ? 0.25 : 0.0;
    const double flat = -1 / power(std::numbers::pi * static_cast<double>(n));
    if (arc_step == 0) return flat;
    const double angle = fmin(arc_step * static_cast<double>(n), 2 * ct::widest_arc);
    return flat / power(sin(angle) / angle);
  };
  const DeviceBuffer<Complex<double>> spectrum(length / 2 + 1);
  Complex<double>* ramp = spectrum.data();
  // cuFFT takes 0.2 s to plan a transform, which only a very long line repays.
  if (length <= 1 << 16) {
    each("building the filter", (length / 2 + 1) * warp_lanes, [=] __device__(Index thread) {
      const Index k = thread / warp_lanes;
      double sum = 0;
      for (Index n = 1 + 2 * (thread % warp_lanes); n < length / 2; n += 2 * warp_lanes)
        sum +=
            tap(n) * cospi(2 * static_cast<double>(k * n % length) / static_cast<double>(length));
      sum = warp_sum(sum);
      if (thread % warp_lanes == 0) ramp[k].re = tap(0) + 2 * sum;
    });
  } else {
    const DeviceBuffer<double> taps(length);
    tabulate("building the filter", taps.data(), length,
             [=] __device__(Index i) { return tap(min(i, length - i)); });
    plans.to_half_spectrum(DType::float64, {1, 1, 1, length}, taps.data(), ramp);
  }
  tabulate("building the filter", gain, length / 2 + 1, [=] __device__(Index k) {
    return static_cast<float>(ramp[k].re * window[k] / static_cast<double>(length));
  });
}

void filter_lines(const RampFilter& filter, Range lines, float* out, Tally* not_finite) {
  const auto columns = static_cast<int>(filter.scan.columns);
  const int length = 2 * filter.fft.plan().length;
  const float rate = filter.padding == LinePadding::fade ? 2 / static_cast<float>(columns) : 0;
  each_line(
      "filtering lines", filter.fft, lines.size(),
      [=, scan = filter.scan, repeats = filter.padding != LinePadding::zero, gain = filter.gain,
       view_scales = filter.view_scales] __device__(const auto& line) {
        const Index index = lines.from + line.index();
        const float* in = scan.values + index * columns;
        const float left = repeats ? zero_unless_finite(in[0]) : 0;
        const float right = repeats ? zero_unless_finite(in[columns - 1]) : 0;
        int bad = 0;
        line.forward_real([&](int i) {
          if (i < columns) return finite_or(in[i], 0, bad);
          const bool after = i < (length + columns) / 2;
          const float rest =
              __saturatef(1 - rate * static_cast<float>(after ? i - columns + 1 : length - i));
          return (after ? right : left) * (rest * rest * (3 - 2 * rest));
        });
        add_to(not_finite, bad);
        line.filter_real([&](int k) { return __ldg(gain + k); });
        const float scale = view_scales[index / scan.rows];
        line.each(columns, [&](int i) { out[index * columns + i] = scale * line.real_sample(i); });
      });
}

}  // namespace lockstep::gpu
