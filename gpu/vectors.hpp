#pragma once

#include <functional>

#include "gpu/complex.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// Two sums, or two maxima, that one pass finds.
struct Totals {
  double first = 0;
  double second = 0;
};

enum class Reduction { sum, greatest };

/// Reduces each of `segments` runs of `length` partial results, in a fixed order.
DeviceBuffer<Totals> reduce_partials(const DeviceBuffer<Totals>& partials, Index segments,
                                     Index length, Reduction how);

/// Writes sqrt(first / second), or 0 if the second is 0, without waiting.
void store_root_of_ratio(const DeviceBuffer<Totals>& totals, void* out, DType type);

/// The scalars of a step of conjugate gradients, which stay on the device.
struct Conjugacy {
  const Totals* image;      ///< Its second is ||A p||^2,
  const Totals* direction;  ///< and this one's ||p||^2, if there is a penalty.
  const Totals* before;     ///< p's and ||s||^2
  double penalty;
};

/// Its residual is the gradient's norm over scale + gain ||r||.
struct Yardstick {
  const double* scale;
  const double* gain;
  const Totals* remainder;
};

/// Splits a long kernel into launches of about a second, and reports between them.
struct Pace {
  Index work = 1;  ///< For each element.
  std::function<void(Index done, Index total)> report;
};

/// On real numbers, or on the parts of complex ones. Sums are in double.
template <class T>
struct Vectors {
  /// out = a x + b y
  static void weigh(T* out, Index count, double a, const T* x, double b, const T* y);

  /// out = x + factor (x - y)
  static void extend(T* out, Index count, const T* x, double factor, const T* y);

  /// x'y and y'y
  static DeviceBuffer<Totals> products(const T* x, const T* y, Index count);

  /// ||x - y||^2 and ||y||^2
  static DeviceBuffer<Totals> distance(const T* x, const T* y, Index count);

  /// out = x + sign (the length of the step) y
  static void advance(T* out, Index count, const T* x, double sign, const T* y, Conjugacy step);

  /// Gives the next direction, and the residual.
  static void turn(T* out, Index count, const T* gradient, const T* direction, const Totals* now,
                   const Totals* before, Yardstick by, T* residual);

  /// The least finite value, negated, and the greatest; -infinity if there is none.
  static Totals extremes(const T* x, Index count);

  /// These take `count` elements of one or two parts.
  static double greatest_magnitude(const T* x, Index count, int parts);

  /// Moves each towards 0 by `amount`, and then multiplies it.
  static void shrink(T* x, Index count, int parts, double amount, double factor = 1);
};

}  // namespace lockstep::gpu
