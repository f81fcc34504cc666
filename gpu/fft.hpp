#pragma once

#include <map>
#include <utility>

#include <cufft.h>

#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// In-place transforms of `batch` real lines of `length`, stored length + 2 floats apart.
class RealFft {
 public:
  RealFft(Index length, Index batch);

  void forward(float* lines) const;

  /// Unnormalised: forward and then inverse multiplies by the length.
  void inverse(float* lines) const;

 private:
  struct Plan {
    Plan(Index length, Index batch, cufftType type);
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;
    ~Plan() { cufftDestroy(handle); }

    cufftHandle handle = 0;
  };

  Plan forward_;
  Plan inverse_;
};

/// Plans take milliseconds to make, so a backend keeps them.
class FftPlans {
 public:
  const RealFft& real(Index length, Index batch) {
    return real_.try_emplace({length, batch}, length, batch).first->second;
  }

 private:
  std::map<std::pair<Index, Index>, RealFft> real_;
};

}  // namespace lockstep::gpu
