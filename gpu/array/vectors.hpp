#pragma once

#include "gpu/base/complex.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// Two sums that one pass finds.
struct Totals {
  double first = 0;
  double second = 0;
};

/// Sums each of `segments` runs of `length` partial sums, in a fixed order.
DeviceBuffer<Totals> sum_partials(const DeviceBuffer<Totals>& partials, Index segments,
                                  Index length);

/// Writes sqrt(first / second), or 0 if the second is 0, without waiting.
void store_root_of_ratio(const DeviceBuffer<Totals>& totals, void* out, DType type);

/// Counts the values that are not finite, and copies all values with 0 for those. Either `out` or
/// `not_finite` may be null.
void keep_finite(const float* in, Index count, float* out, Tally* not_finite);

/// Arithmetic on vectors of real numbers, or of the parts of complex ones. Sums are in double.
template <class T>
struct Vectors {
  /// out = a x + b y
  static void axpby(T* out, Index count, double a, const T* x, double b, const T* y);

  /// out = x + factor (x - y)
  static void extrapolate(T* out, Index count, const T* x, double factor, const T* y);

  /// x'y and y'y
  static DeviceBuffer<Totals> products(const T* x, const T* y, Index count);

  /// ||x||^2, after all earlier work.
  static double squared_norm(const T* x, Index count) {
    return products(x, x, count).front().first;
  }

  /// The sum of the values, after all earlier work.
  static double sum(const T* x, Index count);

  /// ||x - y||^2 and ||y||^2
  static DeviceBuffer<Totals> distance(const T* x, const T* y, Index count);

  /// Moves each of `count` elements of one or two parts towards 0 by `amount`, and then multiplies
  /// it by `factor`.
  static void soft_threshold(T* x, Index count, int parts, double amount, double factor = 1);
};

}  // namespace lockstep::gpu
