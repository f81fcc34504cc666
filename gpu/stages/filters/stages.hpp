#pragma once

#include "gpu/task.hpp"

namespace lockstep::gpu {

std::vector<Implementation> filter_stages();

/// The weights for offsets 0 to `radius` of a Gaussian that sums to 1 over both sides.
std::vector<double> gaussian_half(double sigma, Index radius);

/// Runs any stage, and keeps NaN from spreading if its call asks for that.
void run_around_missing(Task& task, void (*filter)(Task&));

}  // namespace lockstep::gpu
