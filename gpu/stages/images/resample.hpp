#pragma once

#include <array>

#include "core/stages/filters/border.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::gpu {

struct AffineMap {
  Volumes from;
  Volumes to;
  std::array<std::array<double, 4>, 3> matrix;
  const double* shifts;  ///< A row for each `volumes_per_shift` volumes; null for no shifts.
  Index volumes_per_shift;
  filters::Border border;
  bool nearest;
};

template <class T>
void resample(const T* in, T* out, const AffineMap& how);

/// Writes the sum or the mean of each square or cube of that side.
template <class T>
void bin_pixels(const T* in, T* out, Volumes from, Volumes to, int side, bool mean);

}  // namespace lockstep::gpu
