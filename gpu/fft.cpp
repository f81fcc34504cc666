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

RealFft::Plan::Plan(Index length, Index batch, cufftType type) {
  // With no layout given, cuFFT's in-place one applies: length / 2 + 1 complex values a line.
  int size = static_cast<int>(length);
  check_fft(
      cufftPlanMany(&handle, 1, &size, nullptr, 1, 0, nullptr, 1, 0, type, static_cast<int>(batch)),
      "planning a transform");
  check_fft(cufftSetStream(handle, cudaStreamPerThread), "planning a transform");
}

RealFft::RealFft(Index length, Index batch)
    : forward_(length, batch, CUFFT_R2C), inverse_(length, batch, CUFFT_C2R) {}

void RealFft::forward(float* lines) const {
  check_fft(cufftExecR2C(forward_.handle, lines, reinterpret_cast<cufftComplex*>(lines)),
            "transforming");
}

void RealFft::inverse(float* lines) const {
  check_fft(cufftExecC2R(inverse_.handle, reinterpret_cast<cufftComplex*>(lines), lines),
            "transforming back");
}

}  // namespace lockstep::gpu
