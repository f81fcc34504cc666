#pragma once

#include <functional>
#include <stop_token>

#include "core/error.hpp"

namespace lockstep {

/// How long work reports its progress and learns that it should stop.
struct Monitor {
  std::stop_token stop;
  std::function<void(double)> on_progress;

  void check() const {
    if (stop.stop_requested()) throw Cancelled();
  }

  /// Reports the fraction done. Throws Cancelled once a stop is requested.
  void report(double fraction) const {
    check();
    if (on_progress) on_progress(fraction);
  }

  /// A monitor for part `index` of `count` equal parts. It must not outlive this one.
  [[nodiscard]] Monitor part(double index, double count) const {
    return {stop, [this, index, count](double fraction) { report((index + fraction) / count); }};
  }
};

}  // namespace lockstep
