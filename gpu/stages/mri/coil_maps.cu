// A thread takes one pixel, with all of its coils.

#include "gpu/base/each.cuh"
#include "gpu/operators/sense.cuh"
#include "gpu/stages/mri/coil_maps.hpp"

namespace lockstep::gpu {
namespace {

constexpr int most_coils = 64;

/// exp(2 pi i position lag / length), with both counted from their middles.
__device__ Complex<double> wave(Index position, Index length, Index lag, Index lags) {
  Complex<double> value;
  sincospi(2.0 * static_cast<double>((position - length / 2) * (lag - lags / 2)) /
               static_cast<double>(length),
           &value.im, &value.re);
  return value;
}

__device__ void remove_along(Complex<double>* vector, const Complex<double>* unit, int count) {
  Complex<double> overlap;
  for (int a = 0; a < count; ++a) overlap += conj(unit[a]) * vector[a];
  for (int a = 0; a < count; ++a) vector[a] = vector[a] - overlap * unit[a];
}

}  // namespace

void average_middle(const Complex64* kspace, Volumes images, Index coils, Volumes box,
                    Complex<double>* means, std::uint8_t* sampled) {
  each_voxel("averaging frames", box.times(coils), [=] __device__(Index i, const Voxel& at) {
    const auto within = [](int position, Index inner, Index outer) {
      return static_cast<int>(position + outer / 2 - inner / 2);
    };
    const Complex64* first = kspace + offset_of(images, {0, within(at.z, box.depth, images.depth),
                                                         within(at.y, box.height, images.height),
                                                         within(at.x, box.width, images.width)});
    Complex<double> sum;
    double frames = 0;
    for (Index frame = 0; frame < images.count; ++frame, first += coils * images.voxels()) {
      if (!was_measured(first, coils, images.voxels())) continue;
      sum += {first[at.volume * images.voxels()].re, first[at.volume * images.voxels()].im};
      ++frames;
    }
    means[i] = sum * quotient(1.0, frames);
    if (at.volume == 0) sampled[i] = frames > 0;
  });
}

void EspiritEigenproblem::find_maps(Complex64* maps, const LaunchProgress& progress) const {
  // The lags along z and y are summed once for each row of pixels.
  const Index length = lags.width * coils * coils;
  const DeviceBuffer<Complex<double>> buffer(space.rows() * length);
  Complex<double>* lines = buffer.data();
  each("summing lags", space.rows() * length, [=, self = *this] __device__(Index i) {
    const Index row = i / length;
    Complex<double> sum;
    for (Index lag = 0; lag < self.lags.rows(); ++lag) {
      sum +=
          wave(row / self.space.height, self.space.depth, lag / self.lags.height, self.lags.depth) *
          wave(row % self.space.height, self.space.height, lag % self.lags.height,
               self.lags.height) *
          self.correlation[lag * length + i % length];
    }
    lines[i] = sum;
  });
  each_voxel("finding maps", space,
             [=, self = *this] __device__(Index i, const Voxel& at) {
               const int count = self.coils;
               Complex<double> vector[most_coils];
               Complex<double> next[most_coils];
               Complex<double> before[most_coils];
               for (int set = 0; set < self.sets; ++set) {
                 for (int a = 0; a < count; ++a) {
                   before[a] = set > 0 ? vector[a] : Complex<double>{};
                   vector[a] = self.start[a] * Complex<double>{cos(set * a * self.second_turn),
                                                               sin(set * a * self.second_turn)};
                 }
                 double value = 0;
                 for (int round = 0; round < self.iterations; ++round) {
                   for (int a = 0; a < count; ++a) next[a] = {};
                   const Complex<double>* entry = lines + i / self.space.width * length;
                   for (Index lag = 0; lag < self.lags.width; ++lag) {
                     const Complex<double> turn =
                         wave(at.x, self.space.width, lag, self.lags.width);
                     for (int a = 0; a < count; ++a) {
                       Complex<double> sum;
                       for (int b = 0; b < count; ++b) sum += *entry++ * vector[b];
                       next[a] += turn * sum;
                     }
                   }
                   if (set > 0) remove_along(next, before, count);
                   value = 0;
                   for (int a = 0; a < count; ++a) value += power(next[a]);
                   value = sqrt(value);
                   for (int a = 0; a < count; ++a) vector[a] = next[a] * quotient(1.0, value);
                 }
                 const double t = fmin(fmax((value - self.fade_from) / self.fade_width, 0.0), 1.0);
                 for (int a = 0; a < count; ++a) {
                   const Complex<double> map = vector[a] * (t * t * (3 - 2 * t));
                   maps[(set * count + a) * self.space.voxels() + i] = {static_cast<float>(map.re),
                                                                        static_cast<float>(map.im)};
                 }
               }
             },
             {sets * iterations * length, progress.report});
}

}  // namespace lockstep::gpu
