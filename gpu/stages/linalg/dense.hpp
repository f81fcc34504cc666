#pragma once

#include "gpu/stage/task.hpp"

// Dense linear algebra. Decompositions are in double whatever the stage's precision.
namespace lockstep::gpu {

/// A matrix on the device, stored row by row. Copies share their elements.
struct DenseMatrix {
  Index rows;
  Index columns;
  int parts;  ///< 2 if it is complex.
  DeviceBuffer<double> memory{rows * columns * parts};

  [[nodiscard]] double* data() const { return memory.data(); }
  [[nodiscard]] Index size() const { return rows * columns; }
  [[nodiscard]] Index length() const { return size() * parts; }
  [[nodiscard]] DenseMatrix blank() const { return {rows, columns, parts}; }
  [[nodiscard]] DenseMatrix adjoint() const;
  [[nodiscard]] DenseMatrix rows_times(const std::vector<double>& factors) const;

  /// Reads elements of any type; real ones may become complex.
  void fill_from(const void* elements, DType type) const;
  void write_to(void* elements, DType type) const;
};

enum class Adjoint { neither, left, right };

DenseMatrix product(Task& task, const DenseMatrix& left, const DenseMatrix& right,
                    Adjoint adjoint = Adjoint::neither, double factor = 1);

/// Writes left times right in float32, to which both are rounded first.
void write_single_product(Task& task, const DenseMatrix& left, const DenseMatrix& right,
                          float* out);

/// A matrix's singular values, greatest first, and their vectors.
class Svd {
 public:
  enum class By { precision, qr };

  /// For float32 the values come from the eigenvectors of the Gram matrix, whose rounding in double
  /// is below that of the data. Throws InputError unless the matrix is finite.
  Svd(Task& task, const DenseMatrix& matrix, By by = By::precision);

  /// The randomised SVD of Halko et al. (2011), after `passes` power iterations on `start`, which
  /// has a row for each index of the shorter side.
  Svd(Task& task, const DenseMatrix& matrix, DenseMatrix start, Index passes);

  [[nodiscard]] const std::vector<double>& values() const { return values_; }

  /// The matrix of the first `rank` components, with each value v multiplied by
  /// max(0, 1 - (amount / v)^exponent).
  [[nodiscard]] DenseMatrix thresholded(double amount, Index rank, int exponent = 1) const;

  /// Thresholds all components in float32, given the matrix in that type. `out` may be `matrix`.
  void write_thresholded(const float* matrix, double amount, float* out) const;

  /// U and V' of the leading components.
  [[nodiscard]] std::pair<DenseMatrix, DenseMatrix> factors(Index rank) const;

 private:
  DenseMatrix decompose(const DenseMatrix& tall, By by = By::precision);
  [[nodiscard]] std::vector<double> kept_shares(double amount, Index rank, int exponent) const;
  [[nodiscard]] DenseMatrix leading(Index rank) const {
    return {rank, right_.columns, right_.parts, right_.memory};
  }

  Task& task_;
  bool wide_;
  DenseMatrix tall_;  ///< The matrix, or its adjoint if it is wide.
  std::vector<double> values_;
  DenseMatrix right_;  ///< V' of the tall one.
};

}  // namespace lockstep::gpu
