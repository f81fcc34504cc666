#include "gpu/fft.hpp"

#include <string>

#include "core/error.hpp"

namespace lockstep::gpu {
namespace {

void check_fft(cufftResult status, const char* what) {
  if (status == CUFFT_SUCCESS) return;
  if (status == CUFFT_ALLOC_FAILED) check(cudaErrorMemoryAllocation, what);
  throw StageFailure("cuFFT error " + std::to_string(status) + " while " + what);
}

}  // namespace

FftPlan::FftPlan(std::vector<long long> sizes, Index batch, cufftType type) {
  check_fft(cufftCreate(&handle_), "planning a transform");
  // With no layout given, cuFFT's in-place one applies: length / 2 + 1 complex values a real line.
  std::size_t work = 0;
  cufftResult status = cufftMakePlanMany64(handle_, static_cast<int>(sizes.size()), sizes.data(),
                                           nullptr, 1, 0, nullptr, 1, 0, type, batch, &work);
  if (status == CUFFT_SUCCESS) status = cufftSetStream(handle_, cudaStreamPerThread);
  if (status != CUFFT_SUCCESS) cufftDestroy(handle_);
  check_fft(status, "planning a transform");
}

RealFft::RealFft(Index length, Index batch)
    : forward_({length}, batch, CUFFT_R2C), inverse_({length}, batch, CUFFT_C2R) {}

ComplexFft::ComplexFft(DType type, Index height, Index width, Index batch)
    : type_(type),
      plan_({height, width}, batch, type == DType::complex64 ? CUFFT_C2C : CUFFT_Z2Z) {}

void ComplexFft::transform(const void* in, void* out, bool inverse) const {
  // Out of place, a complex transform leaves its input as it is.
  void* source = const_cast<void*>(in);
  const int direction = inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
  check_fft(type_ == DType::complex64
                ? cufftExecC2C(plan_.handle(), static_cast<cufftComplex*>(source),
                               static_cast<cufftComplex*>(out), direction)
                : cufftExecZ2Z(plan_.handle(), static_cast<cufftDoubleComplex*>(source),
                               static_cast<cufftDoubleComplex*>(out), direction),
            "transforming");
}

void RealFft::forward(float* lines) const {
  check_fft(cufftExecR2C(forward_.handle(), lines, reinterpret_cast<cufftComplex*>(lines)),
            "transforming");
}

void RealFft::inverse(float* lines) const {
  check_fft(cufftExecC2R(inverse_.handle(), reinterpret_cast<cufftComplex*>(lines), lines),
            "transforming back");
}

}  // namespace lockstep::gpu
