#pragma once

#include "gpu/base/complex.hpp"
#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

/// A view's line through the spectrum. Spokes are sorted by `angle`, which is modulo pi.
struct Spoke {
  double x;
  double y;
  float angle;
  int view;
};

DeviceBuffer<Spoke> sorted_by_angle(const Spoke* spokes, Index count);

struct Spokes {
  const Spoke* sorted;
  int count;
  int length;  ///< The length of a padded line, and the grid's side.
  int size;
  double center;
};

constexpr int gridded_pairs = 8;

/// One row's lines, padded as RealFft takes them.
void pad_row(Scan scan, Index row, int length, float* lines);

/// The factor of each spoke and frequency: the shift to the image's middle, and the response.
void spoke_factors(const Spokes& spokes, Complex<float>* factors);

/// Makes two rows' spectra one of the pairs in `packed`.
void pack_spectra(const Spokes& spokes, const float* lines, const Complex<float>* factors, int pair,
                  int pairs, Complex<float>* packed);

/// `pairs` is 1 or gridded_pairs.
void grid_spectra(const Spokes& spokes, const Complex<float>* packed, int slices, int pairs,
                  Complex<float>* grids);

void kernel_gains(const Spokes& spokes, float* gains);
void crop_image(const Spokes& spokes, const float* wide, const float* gains, float* image);

}  // namespace lockstep::gpu
