#pragma once

#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include <cufft.h>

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

/// In-place transforms of `batch` real lines of `length`, stored length + 2 floats apart.
class RealFft {
 public:
  RealFft(Index length, Index batch);

  void forward(float* lines) const;

  /// Unnormalised: forward and then inverse multiplies by the length.
  void inverse(float* lines) const;

 private:
  FftPlan forward_;
  FftPlan inverse_;
};

/// Unnormalised transforms of `batch` complex images, from one array to another.
class ComplexFft {
 public:
  ComplexFft(DType type, Index height, Index width, Index batch);

  void transform(const void* in, void* out, bool inverse) const;

 private:
  DType type_;
  FftPlan plan_;
};

/// Plans take milliseconds to make, so a backend keeps them.
class FftPlans {
 public:
  const RealFft& real(Index length, Index batch) {
    return real_.try_emplace({length, batch}, length, batch).first->second;
  }

  const ComplexFft& complex(DType type, Index height, Index width, Index batch) {
    return complex_.try_emplace({type, height, width, batch}, type, height, width, batch)
        .first->second;
  }

 private:
  std::map<std::pair<Index, Index>, RealFft> real_;
  std::map<std::tuple<DType, Index, Index, Index>, ComplexFft> complex_;
};

}  // namespace lockstep::gpu
