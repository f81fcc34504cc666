#pragma once

#include <map>
#include <tuple>
#include <vector>

#include <cufft.h>

#include "core/stages/images/volumes.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

class FftPlan {
 public:
  FftPlan(std::vector<long long> sizes, Index batch, cufftType type);
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  ~FftPlan() { cufftDestroy(handle_); }

  [[nodiscard]] cufftHandle handle() const { return handle_; }

 private:
  cufftHandle handle_ = 0;
};

/// Plans take milliseconds to make, so a backend keeps them. Transforms of volumes are
/// unnormalised, and `precision` is a real type or its complex one.
class FftPlans {
 public:
  /// A complex transform. `out` may be `in`, which is otherwise left as it is.
  void transform(DType precision, const Volumes& shape, const void* in, void* out, bool inverse);

  void to_half_spectrum(DType precision, const Volumes& shape, const void* in, void* spectrum);

  /// The inverse real transform overwrites the spectrum.
  void from_half_spectrum(DType precision, const Volumes& shape, void* spectrum, void* out);

  /// Each plan holds memory, so a backend calls this between stages.
  void drop_if_many();

 private:
  cufftHandle plan(const Volumes& shape, cufftType type);

  std::map<std::tuple<cufftType, Index, Index, Index, Index>, FftPlan> volumes_;
};

}  // namespace lockstep::gpu
