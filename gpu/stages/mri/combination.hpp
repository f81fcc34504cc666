#pragma once

#include "gpu/operators/sense.hpp"

namespace lockstep::gpu {

/// Writes the root of the sum of squares over the coils.
void combine_coils(const Complex64* in, Index frames, Index coils, Index voxels, float* out);

/// Writes the root of the sum of squares over the sets, with the first set's phase.
void combine_sets(const Complex64* in, Index count, Index sets, Index voxels, Complex64* out);

}  // namespace lockstep::gpu
