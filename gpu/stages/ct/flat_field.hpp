#pragma once

#include <cstdint>

#include "core/array/spec.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

template <class T>
struct FrameStack {
  const T* values = nullptr;
  Index count = 0;
  bool robust = false;  ///< Whether their mean leaves out zingers.
};

/// T is float or std::uint16_t.
template <class T>
void correct_frames(FrameStack<T> scan, FrameStack<T> flats, FrameStack<T> darks, Index pixels,
                    float* out, Tally* dead, Tally* not_finite);

struct FlatTimes {
  std::vector<Range> runs;
  const double* places;  ///< The position of each frame of the scan among the runs of flats.
  Index pixels;
};

template <class T>
void correct_between_flats(FrameStack<T> scan, FrameStack<T> flats, FrameStack<T> darks,
                           const FlatTimes& times, float* out, Tally* dead, Tally* not_finite);

}  // namespace lockstep::gpu
