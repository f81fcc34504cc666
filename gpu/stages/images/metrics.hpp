#pragma once

#include "core/stages/images/volumes.hpp"

namespace lockstep::gpu {

/// The sum of SSIM (Wang et al. 2004) over all windows of side 7.
template <class T>
double sum_similarity(const T* a, const T* b, Volumes shape, double range);

}  // namespace lockstep::gpu
