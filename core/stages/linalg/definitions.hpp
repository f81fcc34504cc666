#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "core/array/sparse.hpp"
#include "core/stage/backend.hpp"

namespace lockstep::linalg {

struct MatrixShape {
  Index rows = 1;
  Index columns = 1;

  [[nodiscard]] Index size() const { return rows * columns; }
  [[nodiscard]] Index shorter() const { return std::min(rows, columns); }
  [[nodiscard]] Index longer() const { return std::max(rows, columns); }
};

/// The shape of the matrix that a low-rank stage sees, by its parameter `frames`.
MatrixShape matrix_of(const ArraySpec& spec, const Parameters& parameters);

/// A matrix of uniform random numbers from -1 to 1, row by row, from the parameter `seed`.
std::vector<double> random_matrix(MatrixShape shape, const Parameters& parameters);

/// The rank that complete_matrix works at. Its randomised SVD draws completion_extra more
/// directions.
Index completion_rank(MatrixShape shape, Index known, const Parameters& parameters);
constexpr Index completion_extra = 10;
constexpr double completion_decay = 0.93;
constexpr double completion_momentum = 0.8;

/// The weight w of robust_pca. `peak` is the greatest magnitude in the leading singular vector
/// along the longer side.
double pursuit_weight(MatrixShape shape, double peak, const Parameters& parameters);

/// The threshold 1 / mu of a step of robust_pca, divided by the input's greatest singular value.
double pursuit_threshold(Index iteration);

/// A sparse matrix reaches a stage as these inputs, with its entries in `input`. Entries and
/// indices are stored twice: sorted by rows (CSR), and then by columns (CSC).
inline constexpr std::array sparse_ports{"indices", "row_starts", "column_starts"};

bool takes_sparse(const StageDeclaration& stage);

/// The arrays of a sparse matrix by port, or none if it has no entries.
Arrays sparse_parts(const SparseMatrix& matrix);

/// The shape of the dense or sparse matrix of a linear system.
MatrixShape system_of(const InputSpecs& inputs);

/// The rows of each block of kaczmarz, in the order of a step.
std::vector<Range> block_order(Index rows, const Parameters& parameters);

/// The residual of a badly scaled system is small against ||A'b|| long before the system is solved.
/// cgls therefore divides it by ||A|| ||r||, as LSQR does, plus this part of ||A'b|| in case r goes
/// to 0.
constexpr double exact_fit = 1e-5;

/// The state of CGLS. `spaces` gives the specs of the solution and of the right-hand side.
Solver conjugate_gradients(
    const std::function<std::pair<ArraySpec, ArraySpec>(const InputSpecs&, const Parameters&)>&
        spaces);

/// Gives a stage the ports of A x = b, the parameter `shape`, and a shape rule for one b.
StageDeclaration solving(StageDeclaration stage);

/// The specs of x, and of b as a vector.
std::pair<ArraySpec, ArraySpec> spaces_of(const InputSpecs& inputs, const Parameters& parameters);

/// The scaled problem that least_squares solves for each of its `sides` right-hand sides:
/// [A D; damping D] y = [b; 0] e, and x = D y / e.
struct LeastSquares {
  LeastSquares(const InputSpecs& inputs, const Parameters& parameters);

  /// D's diagonal and then each e, given the norms of A's columns and then of each b.
  [[nodiscard]] Numbers factors(const Numbers& norms) const;
  /// The number of singular values that exceed rounding, which is at least 1.
  [[nodiscard]] Index rank_of(const Numbers& values) const;

  MatrixShape matrix;
  Index sides;
  double damping;
  Index rows;  ///< The number of rows, including those that damping adds.
  bool direct;
  double rounding;
};

/// Powers of two that bring `sizes` near 1, if the greatest is over `spread` times the least.
/// Otherwise, and for a size of 0, the factor is 1.
Numbers levelling_factors(std::span<const double> sizes, double spread);

/// The factors by which complete_matrix scales the rows and then the columns. `sizes` has the
/// geometric mean of each row's known entries, and then the deviation of each column's. `values` is
/// called only if those differ much.
Numbers unit_factors(const Numbers& sizes, const std::function<Numbers()>& values,
                     const ArraySpec& spec, const Parameters& parameters);

/// Whether the input has the shape of a long-form table, with one entry on each line. If so,
/// complete_matrix calls refuse_long_form, which throws InputError if the values confirm it.
bool may_be_long_form(const ArraySpec& spec, const Parameters& parameters);
void refuse_long_form(const Numbers& values, Index columns);

/// Backends throw InputError through these, so that their messages are the same.
[[noreturn]] void refuse_negative();
[[noreturn]] void refuse_not_finite();
[[noreturn]] void refuse_sparse_parts();

}  // namespace lockstep::linalg
