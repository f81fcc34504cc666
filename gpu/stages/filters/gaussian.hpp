#pragma once

#include <vector>

#include "core/base/index.hpp"

namespace lockstep::gpu {

/// The weights for offsets 0 to `radius` of a Gaussian that sums to 1 over both sides.
std::vector<double> gaussian_half(double sigma, Index radius);

}  // namespace lockstep::gpu
