#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "core/array/sparse.hpp"
#include "core/stage/backend.hpp"

namespace lockstep::linalg {

std::vector<StageDeclaration> low_rank_stages();
std::vector<StageDeclaration> system_stages();

struct MatrixShape {
  Index rows = 1;
  Index columns = 1;

  [[nodiscard]] Index size() const { return rows * columns; }
  [[nodiscard]] Index shorter() const { return std::min(rows, columns); }
  [[nodiscard]] Index longer() const { return std::max(rows, columns); }
};

/// By the parameter `frames`.
MatrixShape matrix_of(const ArraySpec& spec, const Parameters& parameters);

/// A matrix of draws from -1 to 1, row by row.
std::vector<double> random_matrix(MatrixShape shape, const Parameters& parameters);

/// The rank that complete_matrix works at, and how many more directions it draws.
Index completion_rank(MatrixShape shape, Index known, const Parameters& parameters);
constexpr Index completion_extra = 10;
constexpr double completion_decay = 0.93;
constexpr double completion_momentum = 0.8;

/// The w of robust_pca, given the greatest magnitude in its leading vector along the longer side.
double pursuit_weight(MatrixShape shape, double peak, const Parameters& parameters);

/// 1 / mu in a step of robust_pca, over the input's greatest singular value.
double pursuit_threshold(Index iteration);

/// A sparse matrix comes as these and the entries in `input`, each first by rows and then by
/// columns.
inline constexpr std::array sparse_ports{"indices", "row_starts", "column_starts"};

bool takes_sparse(const StageDeclaration& stage);

/// By port. Empty if it has no entries.
Arrays sparse_parts(const SparseMatrix& matrix);

/// Of the dense or sparse matrix of a linear system.
MatrixShape system_of(const InputSpecs& inputs);

/// The rows of each block of kaczmarz, in the order of a step.
std::vector<Range> block_order(Index rows, const Parameters& parameters);

/// Against ||A'b|| alone, the residual of a badly scaled system is small long before it is solved.
/// So cgls takes it against ||A|| ||r|| as LSQR does, and this part of ||A'b|| in case r goes to 0.
constexpr double exact_fit = 1e-5;

/// What CGLS carries, for a solution and a right-hand side of those specs.
Solver conjugate_gradients(
    const std::function<std::pair<ArraySpec, ArraySpec>(const InputSpecs&, const Parameters&)>&
        spaces);

/// Gives a stage the ports of A x = b, the parameter `shape`, and a shape rule for one b.
StageDeclaration solving(StageDeclaration stage);

/// The specs of x, and of b as a vector.
std::pair<ArraySpec, ArraySpec> spaces_of(const InputSpecs& inputs, const Parameters& parameters);

StageDeclaration least_squares();

/// What least_squares solves: for each of its `sides`, [A D; damping D] y = [b; 0] e, and x = D y /
/// e.
struct LeastSquares {
  LeastSquares(const InputSpecs& inputs, const Parameters& parameters);

  /// D's diagonal and then each e, given the norms of A's columns and then of each b.
  [[nodiscard]] Numbers factors(const Numbers& norms) const;
  /// How many of those singular values are more than rounding; at least 1.
  [[nodiscard]] Index rank_of(const Numbers& values) const;

  MatrixShape matrix;
  Index sides;
  double damping;
  Index rows;  ///< With those of the damping.
  bool direct;
  double rounding;
};

/// Powers of two that bring those sizes near 1, if they spread over more than `spread`; otherwise,
/// and for a size of 0, 1.
Numbers levelling_factors(std::span<const double> sizes, double spread);

/// For complete_matrix, the factors of the rows and then of the columns, given the geometric mean
/// of each row's known entries and the deviation of each column's. It asks for the values only if
/// those differ much.
Numbers unit_factors(const Numbers& sizes, const std::function<Numbers()>& values,
                     const ArraySpec& spec, const Parameters& parameters);

/// Whether complete_matrix is to look at a table's values, and what it then throws if they are a
/// list of entries.
bool may_be_long_form(const ArraySpec& spec, const Parameters& parameters);
void refuse_long_form(const Numbers& values, Index columns);

/// What backends throw.
[[noreturn]] void refuse_negative();
[[noreturn]] void refuse_not_finite();
[[noreturn]] void refuse_sparse_parts();

}  // namespace lockstep::linalg
