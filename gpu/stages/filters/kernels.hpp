#pragma once

#include "core/stages/filters/border.hpp"
#include "core/stages/images/volumes.hpp"
#include "gpu/vectors.hpp"

namespace lockstep::gpu {

struct Images : Volumes {
  filters::Border border = filters::Border::reflect;
};

/// Which pixels a median replaces.
struct Replace {
  bool all = false;
  bool bright = false;
  bool dark = false;
  double threshold = 0;
};

template <class T>
void median_filter(const T* in, T* out, Images images, int size, Replace replace, const Pace& pace);

/// Filters that work along one axis at a time: 0 is x, 1 is y and 2 is z.
template <class T>
struct Separable {
  /// A symmetric filter, given its weights from the middle outwards.
  static void weigh(const T* in, T* out, Images images, const std::vector<double>& half, int axis);

  /// The same along y and then x.
  static void weigh_images(const T* in, T* out, Images images, const std::vector<double>& half);

  static void extreme(const T* in, T* out, Images images, int radius, bool greatest, int axis);
};

/// A copy of volumes with their border around them.
template <class T>
struct Padded {
  Padded(const T* in, Images images, int radius);

  int radius;
  Volumes inner;
  Volumes outer;
  DeviceBuffer<T> values;

  void sobel(T* out) const;
  void ball_extreme(T* out, bool greatest, const Pace& pace) const;
  void bilateral(T* out, double sigma, double sigma_range, const Pace& pace) const;
  void nonlocal_means(T* out, int patch_radius, double noise, double strength,
                      const Pace& pace) const;
};

/// The mean of the magnitudes that estimate_noise takes.
template <class T>
double roughness(const T* in, Volumes images);

template <class T>
void keep_band(Complex<T>* half_spectrum, Volumes shape, double small, double large);

/// The NaN in some images.
template <class T>
struct Missing {
  const T* in;
  Volumes shape;

  [[nodiscard]] bool any() const;
  void fill(Index reach, T* out, const Pace& pace) const;
  void restore(T* out) const;
};

}  // namespace lockstep::gpu
