#pragma once

#include <cstdint>

#include "gpu/base/complex.hpp"
#include "gpu/stages/primitives/histogram.hpp"

namespace lockstep::gpu {

struct Rescaling {
  double low;
  double scale;
  bool flat;
  double from;
  double span;
};

enum class Component { magnitude, phase, real, imaginary };

template <class T>
struct Pointwise {
  static void rescale(const T* in, T* out, Index count, Rescaling how);
  static void take(const Complex<T>* in, T* out, Index count, Component part);
  static void look_up(const T* in, T* out, Index count, Bins bins, const double* table);
  static void mark(const T* in, std::uint8_t* out, Index count, double level, bool above);
};

}  // namespace lockstep::gpu
