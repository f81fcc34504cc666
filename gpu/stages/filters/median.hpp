#pragma once

#include "gpu/base/progress.hpp"
#include "gpu/stages/filters/images.hpp"

namespace lockstep::gpu {

class Task;

/// Which pixels a median replaces.
struct Replace {
  bool all = false;
  bool bright = false;
  bool dark = false;
  double threshold = 0;
};

template <class T>
void median_filter(const T* in, T* out, Images images, int size, Replace replace,
                   const LaunchProgress& progress);

void replace_by_median(Task& task, Replace replace);

}  // namespace lockstep::gpu
