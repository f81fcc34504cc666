#pragma once

#include <array>

#include "gpu/array/fft.hpp"
#include "gpu/operators/linear_operator.hpp"

namespace lockstep::gpu {

/// The half spectra of `count` PSFs. A run of `volumes_per_psf` volumes shares one, and the runs
/// take them in turn.
template <class T>
struct TransferFunctions {
  const Complex<T>* spectra;
  Index count = 1;
  Index volumes_per_psf = 1;

  /// The PSF that a volume has.
  [[nodiscard]] constexpr Index psf_of(Index volume) const {
    return count == 1 ? 0 : volume / volumes_per_psf % count;
  }

  /// Multiplies the half spectra of a grid by these or their conjugates, and normalises them.
  void filter(Complex<T>* values, Volumes grid, bool conjugate) const;
};

/// Wraps a PSF onto one volume of a grid, with its centre (z, y, x) at the origin.
template <class T>
void wrap_psf(const double* psf, Volumes shape, std::array<Index, 3> centre, Volumes grid, T* out);

namespace operators {

/// The periodic convolution of real volumes, by FFT.
template <class T>
LinearOperator<T> convolution(FftPlans& plans, const Volumes& grid,
                              const TransferFunctions<T>& transfer) {
  const auto filter = [&](bool conjugate) {
    return [&plans, grid, transfer, conjugate](const T* in, T* out) {
      const DeviceBuffer<Complex<T>> spectra(grid.half_spectrum().size());
      plans.to_half_spectrum(dtype_of<T>(), grid, in, spectra.data());
      transfer.filter(spectra.data(), grid, conjugate);
      plans.from_half_spectrum(dtype_of<T>(), grid, spectra.data(), out);
    };
  };
  return {grid.size(), grid.size(), filter(false), filter(true), true};
}

}  // namespace operators

}  // namespace lockstep::gpu
