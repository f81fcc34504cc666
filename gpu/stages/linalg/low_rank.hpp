#pragma once

#include "core/stages/linalg/definitions.hpp"
#include "gpu/stages/linalg/dense.hpp"

namespace lockstep::gpu {

linalg::MatrixShape matrix_shape_of(const Task& task);

DenseMatrix read_matrix(Task& task, const std::string& name);
void write_matrix(const Task& task, std::string_view name, const DenseMatrix& matrix);

/// a x + b y
DenseMatrix combination(double a, const DenseMatrix& x, double b, const DenseMatrix& y);

/// Sets a step's residual to ||other - whole|| / ||whole||.
void set_residual(Task& task, const DenseMatrix& other, const DenseMatrix& whole);

/// The randomised SVD in that many directions, which the parameter `seed` picks.
Svd sketched_svd(Task& task, const DenseMatrix& matrix, Index directions, Index passes);

/// Writes the outputs `values`, `left` and `right`, and their product.
void write_factors(Task& task, const Svd& svd);

}  // namespace lockstep::gpu
