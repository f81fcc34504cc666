#pragma once

#include "gpu/base/progress.hpp"
#include "gpu/runtime.hpp"
#include "gpu/stages/filters/images.hpp"

namespace lockstep::gpu {

/// A copy of volumes with their border around them.
template <class T>
struct Padded {
  Padded(const T* in, Images images, int radius);

  int radius;
  Volumes inner;
  Volumes outer;
  DeviceBuffer<T> values;

  void sobel(T* out) const;

  void bilateral(T* out, double sigma, double sigma_range, const LaunchProgress& progress) const;
};

}  // namespace lockstep::gpu
