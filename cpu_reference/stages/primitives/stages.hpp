#pragma once

#include <limits>

#include "core/stages/primitives/stages.hpp"
#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

void reorder_axes(HostTask& task);
void reduce(HostTask& task);
void scan(HostTask& task);
void histogram(HostTask& task);
void matmul(HostTask& task);
void arithmetic(HostTask& task);
void convolve(HostTask& task);
void fft2(HostTask& task);

inline std::vector<Implementation> primitive_stages() {
  return {{"transpose", reorder_axes}, {"reduce", reduce}, {"scan", scan},
          {"histogram", histogram},    {"matmul", matmul}, {"arithmetic", arithmetic},
          {"convolve", convolve},      {"fft2", fft2}};
}

/// With -0 below +0, and NaN if either is.
template <class T>
T lesser(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return std::numeric_limits<T>::quiet_NaN();
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

template <class T>
T greater(T a, T b) {
  return -lesser(-a, -b);
}

}  // namespace lockstep::cpu
