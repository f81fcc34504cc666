#pragma once

#include <cstdint>

#include "gpu/base/progress.hpp"
#include "gpu/operators/sense.hpp"

namespace lockstep::gpu {

/// Gives the mean of the frames that measured each place in a box around k = 0, and whether any
/// did.
void average_middle(const Complex64* kspace, Volumes images, Index coils, Volumes box,
                    Complex<double>* means, std::uint8_t* sampled);

/// ESPIRiT's eigenproblem at each pixel (Uecker et al. 2014), solved by power iteration.
struct EspiritEigenproblem {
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

  void find_maps(Complex64* maps, const LaunchProgress& progress) const;
};

}  // namespace lockstep::gpu
