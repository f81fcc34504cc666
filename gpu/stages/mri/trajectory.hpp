#pragma once

#include "core/stages/mri/trajectory.hpp"
#include "gpu/array/real_array.hpp"
#include "gpu/base/complex.hpp"

// The kernels of the stages that take only a trajectory.
namespace lockstep::gpu {

void fill_with_ones(Complex<float>* weights, Index count);

/// Divides the real parts of the weights by those of the densities.
void divide_by_density(Complex<float>* weights, const Complex<float>* densities, Index count);

/// Moves the points into one period, and scales them so that on `grid` they fall on the cells that
/// they would have on the smaller grid `period`. Those that are out of range stay so.
void shrink_points(RealArray points, const Volumes& period, const Volumes& grid, double* out);

/// Gives each cell of the grids the sum of those that `period` would hold in one cell with it.
void fold_grids(const Complex<float>* in, const Volumes& grids, const Volumes& period,
                Complex<float>* out);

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
