#pragma once

#include <map>
#include <string>

#include "gpu/watch/watcher.hpp"

namespace lockstep::watch {

/// One of the program's calls to the driver, as CUPTI shows it.
struct DriverCall {
  const void* parameters = nullptr;
  const char* symbol = nullptr;  ///< A launch's kernel.
  bool per_thread = false;       ///< The null stream stands for the thread's own.

  /// The variants of a function for per-thread streams have parameters of the same layout.
  template <class Parameters>
  [[nodiscard]] const Parameters& as() const {
    return *static_cast<const Parameters*>(parameters);
  }
  [[nodiscard]] CUstream stream(CUstream given = nullptr) const;
};

using Hook = std::function<Sequel(Watcher&, const DriverCall&)>;

/// The hook for a function of the driver, whose name has no "_ptds" or "_ptsz"; empty if it needs
/// none.
Hook hook_for(const std::string& name);

}  // namespace lockstep::watch
