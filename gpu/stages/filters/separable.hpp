#pragma once

#include <vector>

#include "gpu/stage/chosen_input.hpp"
#include "gpu/stages/filters/images.hpp"

namespace lockstep::gpu {

/// Filters that work along one axis at a time: 0 is x, 1 is y and 2 is z.
template <class T>
struct Separable {
  /// A symmetric filter, given its weights from the middle outwards.
  static void convolve(const T* in, T* out, Images images, const std::vector<double>& half,
                       int axis);

  /// The same symmetric filter along y and then x.
  static void convolve_images(ChosenInput<T> in, T* out, Images images,
                              const std::vector<double>& half);

  /// A symmetric filter along z.
  static void convolve_slices(ChosenInput<T> in, T* out, Images images,
                              const std::vector<double>& half);

  static void extreme(const T* in, T* out, Images images, int radius, bool greatest, int axis);
};

}  // namespace lockstep::gpu
