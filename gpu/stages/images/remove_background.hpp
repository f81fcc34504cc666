#pragma once

#include "core/stages/images/volumes.hpp"
#include "gpu/array/real_array.hpp"

namespace lockstep::gpu {

struct BackgroundGrid {
  Volumes shape;
  Volumes cells;
  double sign;

  void find_least(RealArray values, double* least) const;
};

template <class T>
void subtract_background(const BackgroundGrid& grid, const T* in, const double* levels, T* out);

}  // namespace lockstep::gpu
