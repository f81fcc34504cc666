#pragma once

#include "core/stages/images/volumes.hpp"
#include "core/stages/primitives/definitions.hpp"
#include "cpu_reference/vectors.hpp"

// Unnormalised transforms of whole arrays.
namespace lockstep::cpu {

template <class T>
struct Fourier {
  using Spectrum = Vector<std::complex<T>>;

  static void along(Spectrum& values, primitives::AxisLines lines, bool inverse,
                    const Monitor& monitor);

  static void transform(Spectrum& values, const Volumes& shape, bool inverse,
                        const Monitor& monitor);

  /// A real array's spectrum, with only the frequencies 0 to width / 2 along x.
  static Spectrum half_spectrum(const Vector<T>& values, const Volumes& shape,
                                const Monitor& monitor);

  static Vector<T> from_half_spectrum(Spectrum spectrum, const Volumes& shape,
                                      const Monitor& monitor);

  /// Gets a line's number and its samples.
  using LineAccess = std::function<void(Index, Vector<T>&)>;

  /// Multiplies the half spectra of `count` real lines by the gains, with no array of them all:
  /// `fill` writes a line's samples, and `take` reads them when they are filtered.
  static void filter_lines(Index count, Index length, const Vector<T>& gains,
                           const Monitor& monitor, const LineAccess& fill, const LineAccess& take);
};

/// The frequency of index i among n, in cycles a sample.
inline long double frequency(Index i, Index n) {
  return static_cast<long double>(2 * i <= n ? i : i - n) / static_cast<long double>(n);
}

}  // namespace lockstep::cpu
