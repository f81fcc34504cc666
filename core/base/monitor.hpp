#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "core/base/error.hpp"

namespace lockstep {

/// The channel through which long work reports its progress and learns that it should stop.
struct Monitor {
  std::stop_token stop;
  std::function<void(double)> on_progress;

  /// Takes what a stage prints in its worker. Without it, that goes to standard error.
  std::function<void(const std::string&)> on_print;

  /// Takes a few words on how it is going, to show with the next progress.
  std::function<void(const std::string&)> on_status;

  void check() const {
    if (stop.stop_requested()) throw Cancelled();
  }

  /// Reports the fraction done. Throws Cancelled once a stop is requested.
  void report(double fraction) const {
    check();
    if (on_progress) on_progress(fraction);
  }

  void warn(const std::string& text) const {
    if (on_print) on_print("warning: " + text + "\n");
  }

  /// A monitor for part `index` of `count` equal parts. It must not outlive this one.
  [[nodiscard]] Monitor part(double index, double count) const {
    return {stop, [this, index, count](double fraction) { report((index + fraction) / count); },
            on_print, on_status};
  }

  /// A monitor that drops what a stage prints, for a repeat whose output the user has already seen.
  [[nodiscard]] Monitor quiet() const {
    return {stop, on_progress, [](const std::string&) {}, on_status};
  }
};

}  // namespace lockstep
