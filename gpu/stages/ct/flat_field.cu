// Pointwise kernels, bound by memory bandwidth: each thread has several wide loads in flight.

#include "core/stages/ct/view_sampling.hpp"
#include "gpu/base/each.cuh"
#include "gpu/stages/ct/flat_field.hpp"

namespace lockstep::gpu {
namespace {

struct MeanAndError {
  double mean = 0;
  double error = 0;
};

/// One pass keeps the brightest values apart, and sums the others about the first of them.
template <class T>
__device__ MeanAndError mean_at(FrameStack<T> frames, Index pixels, Index pixel) {
  if (frames.count == 0) return {};
  const int suspects = frames.robust ? ct::suspect_frames(frames.count) : 0;
  const auto at = [&](Index frame) {
    return static_cast<double>(frames.values[frame * pixels + pixel]);
  };
  double apart[2] = {at(0), suspects == 2 ? at(1) : 0};
  double origin = 0, sum = 0, squares = 0;
#pragma unroll 10
  for (Index frame = suspects; frame < frames.count; ++frame) {
    double value = at(frame);
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      const double held = apart[k];
      if (k >= suspects || !(value > held)) continue;
      apart[k] = value;
      value = held;
    }
    if (frame == suspects) origin = value;
    sum += value - origin;
    squares += (value - origin) * (value - origin);
  }
  double count = static_cast<double>(frames.count - suspects);
  const double mean = origin + sum / count;
  if (suspects == 0) return {mean};
  const double deviation = count > 1 ? sqrt(fmax(squares - sum * sum / count, 0.0) / (count - 1))
                                     : sqrt(fabs(mean)) + ct::lone_frame_share * fabs(mean);
  const double error = suspects == 2 ? deviation / sqrt(count) : 0;
  const double trusted = ct::zinger_deviations * deviation + ct::zinger_share * fabs(mean);
  double surplus = 0;
#pragma unroll
  for (int k = 0; k < 2; ++k) {
    if (k >= suspects) break;
    const double excess = apart[k] - mean;
    const double weight = excess <= trusted ? 1 : fmax(2 - excess / trusted, 0.0);
    surplus += weight * excess;
    count += weight;
  }
  return {mean + surplus / count, error};
}

/// Each pixel's mean dark, and its mean flat above that; the latter is 0 for a dead pixel.
template <class T>
__global__ void calibrate_kernel(FrameStack<T> flats, FrameStack<T> darks, Index pixels,
                                 float* dark, float* beam, Tally* dead) {
  const Index pixel = thread_index();
  if (pixel >= pixels) return;
  const auto [bright, error] = mean_at(flats, pixels, pixel);
  const double offset = mean_at(darks, pixels, pixel).mean;
  const double open = bright - offset;
  const bool live = isfinite(open) && open > ct::least_flat_margin * fabs(bright) &&
                    open > ct::lit_errors * error;
  dark[pixel] = static_cast<float>(offset);
  beam[pixel] = live ? static_cast<float>(open) : 0;
  if (dead) add_to(dead, beam[pixel] == 0);
}

/// A thread takes Width neighbouring pixels through Depth frames.
template <class T, int Width, int Depth>
__global__ void __launch_bounds__(block_threads)
    correct_kernel(const T* __restrict__ in, float* __restrict__ out, Index frames, Index pixels,
                   unsigned blocks_per_frame, const float* __restrict__ dark,
                   const float* __restrict__ beam, Tally* not_finite) {
  using Floats = Pack<float, Width>;
  const Index pixel = (Index{blockIdx.x % blocks_per_frame} * block_threads + threadIdx.x) * Width;
  const Index first = Index{blockIdx.x / blocks_per_frame} * Depth;
  if (pixel >= pixels) return;
  const int depth = static_cast<int>(min(Index{Depth}, frames - first));
  in += first * pixels + pixel;
  out += first * pixels + pixel;

  Pack<T, Width> counts[Depth];
#pragma unroll
  for (int i = 0; i < Depth; ++i) {
    if (i < depth) counts[i] = *reinterpret_cast<const Pack<T, Width>*>(in + i * pixels);
  }
  const Floats offset = *reinterpret_cast<const Floats*>(dark + pixel);
  const Floats open = *reinterpret_cast<const Floats*>(beam + pixel);
  Floats gain;
#pragma unroll
  for (int k = 0; k < Width; ++k) gain.at[k] = open.at[k] == 0 ? 0 : 1 / open.at[k];
  int bad = 0;
#pragma unroll
  for (int i = 0; i < Depth; ++i) {
    if (i >= depth) break;
    Floats result;
#pragma unroll
    for (int k = 0; k < Width; ++k) {
      const float signal = static_cast<float>(counts[i].at[k]) - offset.at[k];
      // A division, as one Newton step from the reciprocal that all the frames share.
      const float guess = signal * gain.at[k];
      const float ratio = fmaf(fmaf(-guess, open.at[k], signal), gain.at[k], guess);
      result.at[k] = open.at[k] == 0 ? 1 : finite_or(ratio, 1, bad);
    }
    *reinterpret_cast<Floats*>(out + i * pixels) = result;
  }
  add_to(not_finite, bad);
}

template <int Width, int Depth, class T>
void launch_correct(const T* in, float* out, Index frames, Index pixels, const float* dark,
                    const float* beam, Tally* not_finite) {
  const Index per_frame = divide_up(pixels, Width * block_threads);
  launch({"correcting frames", per_frame * divide_up(frames, Depth)},
         correct_kernel<T, Width, Depth>, in, out, frames, pixels, static_cast<unsigned>(per_frame),
         dark, beam, not_finite);
}

}  // namespace

template <class T>
void correct_frames(FrameStack<T> scan, FrameStack<T> flats, FrameStack<T> darks, Index pixels,
                    float* out, Tally* dead, Tally* not_finite) {
  const DeviceBuffer<float> dark(pixels);
  const DeviceBuffer<float> beam(pixels);
  launch(for_each("averaging flats and darks", pixels), calibrate_kernel<T>, flats, darks, pixels,
         dark.data(), beam.data(), dead);
  const auto run = pixels % 4 == 0 ? launch_correct<4, 8, T> : launch_correct<1, 16, T>;
  run(scan.values, out, scan.count, pixels, dark.data(), beam.data(), not_finite);
}

template void correct_frames(FrameStack<float>, FrameStack<float>, FrameStack<float>, Index, float*,
                             Tally*, Tally*);
template void correct_frames(FrameStack<std::uint16_t>, FrameStack<std::uint16_t>,
                             FrameStack<std::uint16_t>, Index, float*, Tally*, Tally*);

template <class T>
void correct_between_flats(FrameStack<T> scan, FrameStack<T> flats, FrameStack<T> darks,
                           const FlatTimes& times, float* out, Tally* dead, Tally* not_finite) {
  const Index pixels = times.pixels;
  const Index runs = std::ssize(times.runs);
  const DeviceBuffer<float> levels((runs + 1) * pixels);
  float* dark = levels.data();
  float* beams = dark + pixels;
  for (Index i = 0; i < runs; ++i) {
    const FrameStack<T> run{flats.values + times.runs[i].from * pixels, times.runs[i].size(),
                            flats.robust};
    launch(for_each("averaging flats and darks", pixels), calibrate_kernel<T>, run, darks, pixels,
           dark, beams + i * pixels, nullptr);
  }
  each("counting dead pixels", pixels, [=] __device__(Index pixel) {
    bool blind = false;
    for (Index i = 0; i < runs; ++i) blind = blind || beams[i * pixels + pixel] == 0;
    add_to(dead, blind);
  });
  each("correcting frames", scan.count * pixels, [=, places = times.places] __device__(Index i) {
    const double place = places[i / pixels];
    const Index pixel = i % pixels;
    const float before = beams[static_cast<Index>(place) * pixels + pixel];
    const float after = beams[static_cast<Index>(ceil(place)) * pixels + pixel];
    const float beam = fmaf(static_cast<float>(place - floor(place)), after - before, before);
    int bad = 0;
    out[i] = before == 0 || after == 0
                 ? 1
                 : finite_or((static_cast<float>(scan.values[i]) - dark[pixel]) / beam, 1, bad);
    add_to(not_finite, bad);
  });
}

template void correct_between_flats(FrameStack<float>, FrameStack<float>, FrameStack<float>,
                                    const FlatTimes&, float*, Tally*, Tally*);
template void correct_between_flats(FrameStack<std::uint16_t>, FrameStack<std::uint16_t>,
                                    FrameStack<std::uint16_t>, const FlatTimes&, float*, Tally*,
                                    Tally*);

}  // namespace lockstep::gpu
