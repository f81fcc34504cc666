// A thread takes one pixel of one frame, with all of its coils.

#include <cmath>

#include "gpu/each.cuh"
#include "gpu/stages/mri/kernels.hpp"

namespace lockstep::gpu {
namespace {

constexpr int most_coils = 64;

/// A pixel's offsets for its first set and coil.
struct Seat {
  Index pixel;
  Index map;
  Index centred;
  Index origin_first;
};

__device__ Seat seat_of(const Scanner& scanner, const Place& at) {
  const Volumes& shape = scanner.images;
  const auto back = [](int i, Index n) {
    return static_cast<int>(i < n / 2 ? i + n - n / 2 : i - n / 2);
  };
  const Index frame = at.volume * scanner.coils;
  const Index slice = static_cast<unsigned>(at.volume) / static_cast<unsigned>(scanner.frames);
  return {offset_of(shape, {at.volume * scanner.sets, at.z, at.y, at.x}),
          offset_of(shape, {slice * scanner.sets * scanner.coils, at.z, at.y, at.x}),
          offset_of(shape, {frame, at.z, at.y, at.x}),
          offset_of(shape, {frame, back(at.z, shape.depth), back(at.y, shape.height),
                            back(at.x, shape.width)})};
}

__device__ bool was_measured(const Sample* first, Index coils, Index voxels) {
  for (Index coil = 0; coil < coils; ++coil) {
    if (first[coil * voxels].re != 0 || first[coil * voxels].im != 0) return true;
  }
  return false;
}

void copy_measured(const Scanner& scanner, const Sample* in, Sample* out, bool to_centred) {
  const Index voxels = scanner.images.voxels();
  const auto scale = static_cast<float>(1 / std::sqrt(static_cast<double>(voxels)));
  each_place("sampling", scanner.images, [=] __device__(Index, const Place& at) {
    const Seat seat = seat_of(scanner, at);
    const bool kept =
        !scanner.measured || was_measured(scanner.measured + seat.centred, scanner.coils, voxels);
    const Sample* from = in + (to_centred ? seat.origin_first : seat.centred);
    Sample* to = out + (to_centred ? seat.centred : seat.origin_first);
    for (Index coil = 0; coil < scanner.coils; ++coil)
      to[coil * voxels] = kept ? from[coil * voxels] * scale : Sample{};
  });
}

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

/// The element `step` further along each axis whose bit is set in `corner`, around the edges.
__device__ Index corner_of(const Volumes& shape, Index i, const Place& at, int corner, int step) {
  for (int axis = 0; corner >> axis != 0; ++axis) {
    const AxisView view = axis_at(shape, at, axis);
    if ((corner >> axis & 1) != 0)
      i += ((view.position + step % view.length + view.length) % view.length - view.position) *
           view.stride;
  }
  return i;
}

__device__ float haar_weight(int band, int corner, int count) {
  return (__popc(band & corner) % 2 == 0 ? 1.0F : -1.0F) / static_cast<float>(count);
}

}  // namespace

void Scanner::spread(const Sample* image, Sample* work) const {
  each_place("applying maps", images,
             [=, self = *this, voxels = images.voxels()] __device__(Index, const Place& at) {
               const Seat seat = seat_of(self, at);
               const Sample value = image[seat.pixel];
               for (Index coil = 0; coil < self.coils; ++coil) {
                 Sample seen = self.maps ? value * self.maps[seat.map + coil * voxels] : value;
                 for (Index set = 1; set < self.sets; ++set)
                   seen += image[seat.pixel + set * voxels] *
                           self.maps[seat.map + (set * self.coils + coil) * voxels];
                 work[seat.origin_first + coil * voxels] = seen;
               }
             });
}

void Scanner::sample(const Sample* work, Sample* samples) const {
  copy_measured(*this, work, samples, true);
}

void Scanner::unsample(const Sample* samples, Sample* work) const {
  copy_measured(*this, samples, work, false);
}

void Scanner::gather(const Sample* work, Sample* image) const {
  each_place("combining coils", images,
             [=, self = *this, voxels = images.voxels()] __device__(Index, const Place& at) {
               const Seat seat = seat_of(self, at);
               for (Index set = 0; set < self.sets; ++set) {
                 Sample sum;
                 for (Index coil = 0; coil < self.coils; ++coil) {
                   const Sample value = work[seat.origin_first + coil * voxels];
                   sum +=
                       self.maps
                           ? value * conj(self.maps[seat.map + (set * self.coils + coil) * voxels])
                           : value;
                 }
                 image[seat.pixel + set * voxels] = sum;
               }
             });
}

double Scanner::gain() const {
  if (!maps) return 1;
  return total_of<Reduction::greatest>(
             "measuring maps", images.size() / frames * sets,
             [self = *this, voxels = images.voxels()] __device__(Index i) {
               const Index set = i / voxels;
               const Sample* own = self.maps + set * self.coils * voxels + i % voxels;
               Totals sum;
               for (Index coil = 0; coil < self.coils; ++coil)
                 sum.first += power(own[coil * voxels]);
               for (Index k = 1; k < self.sets; ++k) {
                 const Sample* other =
                     own + ((set + k) % self.sets - set % self.sets) * self.coils * voxels;
                 Complex<double> overlap;
                 for (Index at = 0; at < self.coils * voxels; at += voxels)
                   overlap += Complex<double>{own[at].re, -own[at].im} *
                              Complex<double>{other[at].re, other[at].im};
                 sum.first += sqrt(power(overlap));
               }
               return sum;
             })
      .first;
}

void root_sum_squares(const Sample* in, Index frames, Index coils, Index voxels, float* out) {
  each("combining coils", frames * voxels, [=] __device__(Index i) {
    const Sample* first = in + i + i / voxels * (coils - 1) * voxels;
    double sum = 0;
    for (Index coil = 0; coil < coils; ++coil) sum += power(first[coil * voxels]);
    out[i] = static_cast<float>(sqrt(sum));
  });
}

template <class T>
void keep_lines(const T* in, T* out, Volumes rows, const std::uint8_t* kept) {
  tabulate_places("undersampling", out, rows, [=] __device__(Index i, const Place& at) {
    return kept[at.volume * rows.height + at.y] != 0 ? in[i] : T{0};
  });
}

template void keep_lines(const float*, float*, Volumes, const std::uint8_t*);
template void keep_lines(const double*, double*, Volumes, const std::uint8_t*);

void average_middle(const Sample* kspace, Volumes images, Index coils, Volumes box,
                    Complex<double>* means, std::uint8_t* sampled) {
  each_place("averaging frames", box.times(coils), [=] __device__(Index i, const Place& at) {
    const auto within = [](int position, Index inner, Index outer) {
      return static_cast<int>(position + outer / 2 - inner / 2);
    };
    const Sample* first = kspace + offset_of(images, {0, within(at.z, box.depth, images.depth),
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

void Espirit::find_maps(Sample* maps, const Pace& pace) const {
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
  each_place("finding maps", space,
             [=, self = *this] __device__(Index i, const Place& at) {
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
             {sets * iterations * length, pace.report});
}

void analyse_wavelets(const Sample* image, Volumes shape, int step, double amount, Sample* bands) {
  each_place("taking wavelets", shape,
             [=, count = 1 << shape.dimensions] __device__(Index i, const Place& at) {
               Sample corners[8];
               for (int corner = 0; corner < count; ++corner)
                 corners[corner] = image[corner_of(shape, i, at, corner, step)];
               for (int band = 0; band < count; ++band) {
                 Sample sum;
                 for (int corner = 0; corner < count; ++corner)
                   sum += corners[corner] * haar_weight(band, corner, count);
                 bands[band * shape.size() + i] = band == 0 ? sum : shrunk(sum, amount);
               }
             });
}

void synthesise_wavelets(const Sample* bands, Volumes shape, int step, Sample* image) {
  each_place("adding wavelets", shape,
             [=, count = 1 << shape.dimensions] __device__(Index i, const Place& at) {
               Sample sum;
               for (int corner = 0; corner < count; ++corner) {
                 const Sample* cell = bands + corner_of(shape, i, at, corner, -step);
                 for (int band = count - 1; band >= 0; --band)
                   sum += cell[band * shape.size()] * haar_weight(band, corner, count);
               }
               image[i] = sum;
             });
}

}  // namespace lockstep::gpu
