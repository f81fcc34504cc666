#pragma once

#include "core/base/random.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

void negate_imaginary(double* values, Index count);

/// With R the upper triangle of a column-major matrix, writes the lower triangle of -[0 R'; R 0].
void pair_triangle(const double* in, Index rows, Index side, int parts, double* out);

/// Writes the first half of each of that matrix's first `side` eigenvectors, times sqrt(2).
void unpair_vectors(const double* in, Index side, int parts, double* out);

void fill_diagonal(double* square, Index side, int parts, double value);

/// The real draws of linalg::random_matrix, as elements of so many parts.
void fill_with_draws(double* out, Index count, int parts, Random random);

}  // namespace lockstep::gpu
