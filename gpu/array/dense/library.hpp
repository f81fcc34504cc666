#pragma once

#include <memory>
#include <string>

#include "core/array/dtype.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// A matrix on the device, column by column.
struct ColumnMajor {
  void* parts;
  Index rows;
  Index columns;
  bool complex;
  bool single = false;  ///< The elements are floats, which only products accept.
};

/// The routines of cuBLAS and cuSOLVER that the stages use.
class DenseLibrary {
 public:
  DenseLibrary() = default;
  DenseLibrary(const DenseLibrary&) = delete;
  DenseLibrary& operator=(const DenseLibrary&) = delete;
  virtual ~DenseLibrary() = default;

  [[nodiscard]] virtual std::string versions() const = 0;

  /// out = factor a b, with either replaced by its adjoint.
  virtual void multiply(ColumnMajor a, bool adjoint_a, ColumnMajor b, bool adjoint_b, double factor,
                        ColumnMajor out) = 0;

  /// Replaces a Hermitian matrix, given by its lower triangle, by its eigenvectors. The values
  /// ascend.
  virtual void diagonalise(ColumnMajor matrix, double* values) = 0;

  /// Replaces a matrix that is not wide by its Q; or else puts its R on and above the diagonal.
  virtual void factor_qr(ColumnMajor matrix, bool keep_q) = 0;
};

/// The module has its own copy of the runtime's state, so the backend lends it these.
struct DenseHost {
  cudaStream_t stream;
  std::shared_ptr<void> (*allocate)(Index bytes);
};

}  // namespace lockstep::gpu

/// The one symbol of the module, which is always built together with the CUDA backend.
extern "C" [[gnu::visibility("default")]] void lockstep_open_dense(
    const lockstep::gpu::DenseHost& host, std::unique_ptr<lockstep::gpu::DenseLibrary>& library);
