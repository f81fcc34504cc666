#pragma once

#include "gpu/stages/filters/padded.hpp"

namespace lockstep::gpu {

/// The copy's border must be as wide as the radii of the patch and the window together.
template <class T>
void average_by_patches(const Padded<T>& padded, int patch_radius, double noise, double strength,
                        T* out, const LaunchProgress& progress);

}  // namespace lockstep::gpu
