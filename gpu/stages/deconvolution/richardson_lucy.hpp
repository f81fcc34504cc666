#pragma once

#include "gpu/operators/convolution.hpp"

namespace lockstep::gpu {

/// The floors in Richardson-Lucy's definition.
struct Floors {
  double weight;
  double blurred;
  double gradient;
  double extrapolated;
};

/// The passes of Richardson-Lucy, for images and the grid that they are transformed on.
template <class T>
struct RichardsonLucy {
  Volumes image;
  Volumes grid;
  const T* input;
  T background;
  Floors floors;
  TransferFunctions<T> transfer;

  /// Writes 1 on the image and 0 around it, in one volume of the grid.
  void mark_image(T* out) const;

  /// Gives each volume's mean, and an estimate that is flat at it.
  void start_flat(T* levels, T* estimate) const;

  /// Replaces the blurred estimate by the data over it. Gives the squared misfit and the squared
  /// data.
  [[nodiscard]] DeviceBuffer<Totals> divide(T* blurred, const T* levels) const;

  /// Replaces the correction by the next estimate.
  void correct(T* correction, const T* from, const T* weight, const T* levels, double tv) const;

  /// Writes next - from, and gives each volume's product of that with the earlier change, and the
  /// earlier change's square. With a `weight`, `next` is the correction, and is first replaced as
  /// `correct` would with no total variation.
  [[nodiscard]] DeviceBuffer<Totals> measure_change(T* next, const T* from, const T* weight,
                                                    const T* earlier_change, T* change) const;

  /// Writes the start of the next step from those sums, by the acceleration of Biggs and Andrews
  /// (1997).
  void extrapolate(const T* estimate, const T* before, const DeviceBuffer<Totals>& sums,
                   T* extrapolated) const;
};

/// Writes the correction for the estimate `from`, on a grid that LineConvolution takes, and gives
/// the sums of `divide`. With a `weight`, it writes what `correct` would make of that with no total
/// variation.
DeviceBuffer<Totals> correction_by_lines(const RichardsonLucy<float>& passes, const float* from,
                                         const float* levels, const float* weight, float* out);

}  // namespace lockstep::gpu
