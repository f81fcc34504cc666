#pragma once

#include <cstdint>

#include "core/stages/images/volumes.hpp"
#include "gpu/vectors.hpp"

namespace lockstep::gpu {

using Sample = Complex<float>;

/// The passes around a centred transform. `work` has the origin first, as cuFFT wants it; the rest
/// have it in the middle.
struct Scanner {
  Volumes images;
  Index coils = 1;
  const Sample* maps = nullptr;      ///< With none, 1.
  const Sample* measured = nullptr;  ///< With none, every place is kept.
  Index sets = 1;
  Index frames = images.count;  ///< Of each slice, which has its own maps.

  void spread(const Sample* image, Sample* work) const;
  void sample(const Sample* work, Sample* samples) const;

  /// The adjoints of those.
  void unsample(const Sample* samples, Sample* work) const;
  void gather(const Sample* work, Sample* image) const;

  /// The greatest sum of the maps' squares, and of a set's overlaps with the others.
  [[nodiscard]] double gain() const;
};

void root_sum_squares(const Sample* in, Index frames, Index coils, Index voxels, float* out);

void combine_sets(const Sample* in, Index count, Index sets, Index voxels, Sample* out);

/// On rows of `width` parts.
template <class T>
void keep_lines(const T* in, T* out, Volumes rows, const std::uint8_t* kept);

/// Gives the mean of the frames that measured each place in a box around k = 0, and whether any
/// did.
void average_middle(const Sample* kspace, Volumes images, Index coils, Volumes box,
                    Complex<double>* means, std::uint8_t* sampled);

struct Espirit {
  Volumes space;
  Volumes lags;
  int coils;
  const Complex<double>* correlation;  ///< A coils x coils matrix for each lag.
  const Complex<double>* start;
  int iterations;
  double fade_from;
  double fade_width;
  int sets;
  double second_turn;

  void find_maps(Sample* maps, const Pace& pace) const;
};

/// One level of undecimated Haar wavelets: a band for each corner of a cell, the mean first.
void analyse_wavelets(const Sample* image, Volumes shape, int step, double amount, Sample* bands);
void synthesise_wavelets(const Sample* bands, Volumes shape, int step, Sample* image);

}  // namespace lockstep::gpu
