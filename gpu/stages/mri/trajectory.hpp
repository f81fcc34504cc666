#pragma once

#include "core/stages/mri/trajectory.hpp"
#include "gpu/array/real_array.hpp"
#include "gpu/base/complex.hpp"

// The kernels of the stages that take only a trajectory.
namespace lockstep::gpu {

void fill_with_ones(Complex<float>* weights, Index count);

/// Divides the real parts of the weights by those of the densities.
void divide_by_density(Complex<float>* weights, const Complex<float>* densities, Index count);

void store_real_parts(const Complex<float>* values, Index count, double factor, float* out);

/// Offsets between pixels, along x, y and z.
struct PixelOffsets {
  Index x;
  Index y;
  Index z;
};

/// The weights, or ones if they are null, times exp(2 pi i k middle).
void turn_weights(RealArray points, int dimensions, const float* weights, PixelOffsets middle,
                  Complex<float>* out);

/// Copies a part of the point spread, whose first pixel has those offsets, into images twice as
/// large, with the offset 0 in their middle. Offsets with x > 0 are doubled, and those that no two
/// pixels have are left out.
void place_point_spread(const Complex<float>* part, const Volumes& shape, PixelOffsets first,
                        Complex<float>* whole);

}  // namespace lockstep::gpu
