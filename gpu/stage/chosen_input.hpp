#pragma once

#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// One of two arrays, as a flag on the device decides, so that the host need not wait to learn it.
template <class T>
struct ChosenInput {
  const T* usual;
  const T* other = nullptr;
  const int* takes_other = nullptr;

  /// Only a kernel may call this.
  [[nodiscard]] constexpr const T* get() const {
    return takes_other && *takes_other != 0 ? other : usual;
  }
};

/// Fills `other` from `usual` unless it is the one that is chosen, and returns it.
template <class T>
const T* settle(const ChosenInput<T>& input, Index count);

}  // namespace lockstep::gpu
