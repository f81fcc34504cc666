#pragma once

#include "gpu/task.hpp"

// Dense algebra, which is in double whatever the stage's precision.
namespace lockstep::gpu {

/// Row by row. Copies share their elements.
struct Matrix {
  Index rows;
  Index columns;
  int parts;  ///< 2 if it is complex.
  DeviceBuffer<double> memory{rows * columns * parts};

  [[nodiscard]] double* data() const { return memory.data(); }
  [[nodiscard]] Index size() const { return rows * columns; }
  [[nodiscard]] Index length() const { return size() * parts; }
  [[nodiscard]] Matrix blank() const { return {rows, columns, parts}; }
  [[nodiscard]] Matrix adjoint() const;
  [[nodiscard]] Matrix rows_times(const std::vector<double>& factors) const;

  /// Takes elements of any type; real ones may become complex.
  void fill_from(const void* elements, DType type) const;
  void write_to(void* elements, DType type) const;
};

enum class Adjoint { neither, left, right };

Matrix product(Task& task, const Matrix& left, const Matrix& right,
               Adjoint adjoint = Adjoint::neither, double factor = 1);

/// A matrix's singular values, greatest first, and their vectors.
class Svd {
 public:
  enum class By { precision, qr };

  /// For float32 they come from the eigenvectors of the Gram matrix, whose rounding in double is
  /// below that of the data. Throws InputError unless the matrix is finite.
  Svd(Task& task, const Matrix& matrix, By by = By::precision);

  /// Within the directions that `passes` make of `start`, which has a row for each index of the
  /// shorter side.
  Svd(Task& task, const Matrix& matrix, Matrix start, Index passes);

  [[nodiscard]] const std::vector<double>& values() const { return values_; }

  /// With the values v of the first `rank` components times max(0, 1 - (amount / v)^exponent), and
  /// no others.
  [[nodiscard]] Matrix shrunk(double amount, Index rank, int exponent = 1) const;

  /// U and V' of the leading components.
  [[nodiscard]] std::pair<Matrix, Matrix> factors(Index rank) const;

 private:
  Matrix decompose(const Matrix& tall, By by = By::precision);
  [[nodiscard]] Matrix leading(Index rank) const {
    return {rank, right_.columns, right_.parts, right_.memory};
  }

  Task& task_;
  bool wide_;
  Matrix tall_;  ///< The matrix, or its adjoint if it is wide.
  std::vector<double> values_;
  Matrix right_;  ///< V' of the tall one.
};

}  // namespace lockstep::gpu
