#include "gpu/array/dense/library.hpp"

#include <array>
#include <limits>

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/error.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {
namespace {

void require(cublasStatus_t status, const char* what) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) check(cudaErrorMemoryAllocation, what);
  if (status != CUBLAS_STATUS_SUCCESS)
    throw StageFailure(
        fmt::format("cuBLAS error while {}: {}", what, cublasGetStatusString(status)));
}

void require(cusolverStatus_t status, const char* what) {
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) check(cudaErrorMemoryAllocation, what);
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw StageFailure(fmt::format("cuSOLVER error {} while {}", static_cast<int>(status), what));
}

int as_int(Index length) {
  if (length > std::numeric_limits<int>::max())
    throw Unavailable("the GPU takes matrices of up to 2^31 rows or columns");
  return static_cast<int>(length);
}

cudaDataType type_of(const ColumnMajor& matrix) {
  if (matrix.single) return matrix.complex ? CUDA_C_32F : CUDA_R_32F;
  return matrix.complex ? CUDA_C_64F : CUDA_R_64F;
}

/// Asks `size` for a routine's workspaces, and runs it in them.
template <class Size, class Run>
void in_workspace(const char* what, Size size, Run run) {
  std::size_t on_device = 0;
  std::size_t on_host = 0;
  require(size(&on_device, &on_host), what);
  const DeviceBuffer<std::byte> device(static_cast<Index>(on_device) + 1);
  std::vector<std::byte> host(on_host + 1);
  const DeviceBuffer<int> info(1);
  require(run(device.data(), on_device, host.data(), on_host, info.data()), what);
  if (const int code = fetch(info.data()); code != 0)
    throw StageFailure(fmt::format("cuSOLVER gave up while {} (info {})", what, code));
}

/// While this lives, the module works on the backend's stream and in its memory.
class HostScope final : public ScratchSource {
 public:
  explicit HostScope(const DenseHost& host) : host_(host), stream_(host.stream) {}
  std::shared_ptr<void> scratch(Index bytes) override { return host_.allocate(bytes); }

 private:
  DenseHost host_;
  StreamScope stream_;
};

class CudaLibraries final : public DenseLibrary {
 public:
  explicit CudaLibraries(const DenseHost& host) : host_(host) {
    constexpr const char* what = "starting";
    cublasHandle_t blas = nullptr;
    require(cublasCreate(&blas), what);
    blas_.reset(blas);
    require(cublasSetStream(blas, host.stream), what);
    cusolverDnHandle_t solver = nullptr;
    require(cusolverDnCreate(&solver), what);
    solver_.reset(solver);
    require(cusolverDnSetStream(solver, host.stream), what);
    cusolverDnParams_t settings = nullptr;
    require(cusolverDnCreateParams(&settings), what);
    settings_.reset(settings);
  }

  [[nodiscard]] std::string versions() const override {
    std::array<int, 3> blas{};
    std::array<int, 3> solver{};
    for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
      cublasGetProperty(part, &blas.at(part));
      cusolverGetProperty(part, &solver.at(part));
    }
    return fmt::format("cuBLAS {}, cuSOLVER {}", fmt::join(blas, "."), fmt::join(solver, "."));
  }

  void multiply(ColumnMajor a, bool adjoint_a, ColumnMajor b, bool adjoint_b, double factor,
                ColumnMajor out) override {
    const cuDoubleComplex wide{factor, 0};
    const cuComplex narrow{static_cast<float>(factor), 0};
    const void* alpha = out.single ? static_cast<const void*>(&narrow) : &wide;
    const cuDoubleComplex beta{0, 0};  // Its first bytes are a float's 0 too.
    const cudaDataType type = type_of(out);
    require(cublasGemmEx(
                blas_.get(), adjoint_a ? CUBLAS_OP_C : CUBLAS_OP_N,
                adjoint_b ? CUBLAS_OP_C : CUBLAS_OP_N, as_int(out.rows), as_int(out.columns),
                as_int(adjoint_a ? a.rows : a.columns), alpha, a.parts, type, as_int(a.rows),
                b.parts, type, as_int(b.rows), &beta, out.parts, type, as_int(out.rows),
                out.single ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT),
            "multiplying");
  }

  void diagonalise(ColumnMajor matrix, double* values) override {
    const HostScope scope(host_);
    const auto call = [&](auto routine) {
      return [&, routine](auto... rest) {
        return routine(solver_.get(), settings_.get(), CUSOLVER_EIG_MODE_VECTOR,
                       CUBLAS_FILL_MODE_LOWER, matrix.rows, type_of(matrix), matrix.parts,
                       matrix.rows, CUDA_R_64F, values, type_of(matrix), rest...);
      };
    };
    in_workspace("finding eigenvectors", call(cusolverDnXsyevd_bufferSize), call(cusolverDnXsyevd));
  }

  void factor_qr(ColumnMajor matrix, bool keep_q) override {
    const HostScope scope(host_);
    const DeviceBuffer<double> scales(2 * matrix.columns);
    const auto call = [&](auto routine) {
      return [&, routine](auto... rest) {
        return routine(solver_.get(), settings_.get(), matrix.rows, matrix.columns, type_of(matrix),
                       matrix.parts, matrix.rows, type_of(matrix), scales.data(), type_of(matrix),
                       rest...);
      };
    };
    in_workspace("factorising", call(cusolverDnXgeqrf_bufferSize), call(cusolverDnXgeqrf));
    if (!keep_q) return;
    if (matrix.complex)
      return form_q<cuDoubleComplex>(matrix, scales.data(), cusolverDnZungqr_bufferSize,
                                     cusolverDnZungqr);
    form_q<double>(matrix, scales.data(), cusolverDnDorgqr_bufferSize, cusolverDnDorgqr);
  }

 private:
  template <class E>
  void form_q(ColumnMajor matrix, const double* scales, auto size, auto run) {
    const int rows = as_int(matrix.rows);
    const int columns = as_int(matrix.columns);
    E* elements = reinterpret_cast<E*>(matrix.parts);
    const E* tau = reinterpret_cast<const E*>(scales);
    int count = 0;
    require(size(solver_.get(), rows, columns, columns, elements, rows, tau, &count),
            "orthonormalising");
    const DeviceBuffer<E> work(count + 1);
    const DeviceBuffer<int> info(1);
    require(run(solver_.get(), rows, columns, columns, elements, rows, tau, work.data(), count,
                info.data()),
            "orthonormalising");
  }

  DenseHost host_;
  std::unique_ptr<cublasContext, decltype(&cublasDestroy)> blas_{nullptr, cublasDestroy};
  std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> solver_{nullptr,
                                                                           cusolverDnDestroy};
  std::unique_ptr<cusolverDnParams, decltype(&cusolverDnDestroyParams)> settings_{
      nullptr, cusolverDnDestroyParams};
};

}  // namespace
}  // namespace lockstep::gpu

void lockstep_open_dense(const lockstep::gpu::DenseHost& host,
                         std::unique_ptr<lockstep::gpu::DenseLibrary>& library) {
  library = std::make_unique<lockstep::gpu::CudaLibraries>(host);
}
