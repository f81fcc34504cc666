#pragma once

#include "core/filters/border.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

struct Images {
  Index count;
  Index height;
  Index width;
  filters::Border border;
};

/// Which pixels a median replaces.
struct Replace {
  bool all = false;
  bool bright = false;
  bool dark = false;
  double threshold = 0;
};

template <class T>
void median_filter(const T* in, T* out, Images images, int size, Replace replace);

/// One pass of a symmetric filter, with `radius` + 1 weights, down or across the images.
template <class T>
void symmetric_filter(const T* in, T* out, Images images, const T* weights, int radius, bool down);

}  // namespace lockstep::gpu
