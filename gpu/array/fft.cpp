#include "gpu/array/fft.hpp"

#include <algorithm>
#include <string>

#include <cufftXt.h>

#include "core/base/error.hpp"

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
  if (status == CUFFT_SUCCESS) status = cufftSetStream(handle_, stream());
  if (status != CUFFT_SUCCESS) cufftDestroy(handle_);
  check_fft(status, "planning a transform");
}

cufftHandle FftPlans::plan(const Volumes& shape, cufftType type) {
  std::vector<long long> sizes{shape.depth, shape.height, shape.width};
  sizes.erase(std::remove(sizes.begin(), sizes.end() - 1, 1), sizes.end() - 1);
  return volumes_
      .try_emplace({type, shape.count, shape.depth, shape.height, shape.width}, sizes, shape.count,
                   type)
      .first->second.handle();
}

void FftPlans::transform(DType precision, const Volumes& shape, const void* in, void* out,
                         bool inverse) {
  const cufftType type = part_of(precision) == DType::float32 ? CUFFT_C2C : CUFFT_Z2Z;
  check_fft(cufftXtExec(plan(shape, type), const_cast<void*>(in), out,
                        inverse ? CUFFT_INVERSE : CUFFT_FORWARD),
            "transforming");
}

void FftPlans::to_half_spectrum(DType precision, const Volumes& shape, const void* in,
                                void* spectrum) {
  const cufftType type = part_of(precision) == DType::float32 ? CUFFT_R2C : CUFFT_D2Z;
  check_fft(cufftXtExec(plan(shape, type), const_cast<void*>(in), spectrum, CUFFT_FORWARD),
            "transforming");
}

void FftPlans::from_half_spectrum(DType precision, const Volumes& shape, void* spectrum,
                                  void* out) {
  const cufftType type = part_of(precision) == DType::float32 ? CUFFT_C2R : CUFFT_Z2D;
  check_fft(cufftXtExec(plan(shape, type), spectrum, out, CUFFT_INVERSE), "transforming back");
}

void FftPlans::drop_if_many() {
  if (volumes_.size() > 16) volumes_.clear();
}

}  // namespace lockstep::gpu
