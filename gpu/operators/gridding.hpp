#pragma once

#include "gpu/base/complex.hpp"
#include "gpu/runtime.hpp"

// Between the half spectra of slices, as grids [slice][x][y], and the spokes that views have in
// them.
namespace lockstep::gpu {

/// A view's line through a slice's spectrum.
struct Spoke {
  double x;  ///< The step from one frequency to the next, as is `y`.
  double y;
  double shift;      ///< The column that pixel (height / 2, width / 2) falls on.
  double width = 1;  ///< The half width, in columns, of the triangle that the line is blurred by.
  float angle = 0;   ///< Its direction, modulo pi.
  int view = 0;
};

struct Spokes {
  const Spoke* sorted;  ///< By angle.
  int count;
  int length;  ///< The length of a padded line, and the grid's side.

  [[nodiscard]] constexpr int half() const { return length / 2; }

  /// Whether a cell is near a spoke's frequencies. Other cells are neither read nor written.
  [[nodiscard]] constexpr bool reach(int x, int y) const {
    return Index{x} * x + Index{y} * y <= Index{half() + 1} * (half() + 1);
  }

  [[nodiscard]] constexpr Index cell(Index slice, int x, int y) const {
    return (slice * half() + x) * length + (y < 0 ? y + length : y);
  }
};

/// Spectra that are spread are [group][spoke][pair of slices][frequency][slice of the pair]. A
/// group has one pair, or this many.
constexpr int gridded_pairs = 8;

void spread_spokes(const Spokes& spokes, const Complex<float>* spectra, int slices, int pairs,
                   Complex<float>* grids);

/// The transpose, to spectra [spoke][slice][frequency].
void interpolate_spokes(const Spokes& spokes, const Complex<float>* grids, int slices,
                        Complex<float>* spectra);

/// The reciprocal of the kernel's transform at each of `size` pixels.
DeviceBuffer<float> kernel_gains(Index size, Index length);

}  // namespace lockstep::gpu
