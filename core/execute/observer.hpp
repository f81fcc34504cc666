#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "core/base/monitor.hpp"

namespace lockstep {

struct Activity {
  std::size_t step;  ///< Index into the plan's steps.
  std::string what;  ///< "reading scan", or "on cuda".
  double fraction;   ///< The part of this step that is done.
};

/// How work on a whole pipeline reports its progress and learns that it should stop.
struct Observer {
  std::stop_token stop;
  std::function<void(const Activity&)> on_activity;
  std::function<void(std::size_t step, const std::string&)> on_print;

  /// Announces an activity that takes a step from one fraction to another, and monitors it.
  [[nodiscard]] Monitor begin(std::size_t step, const std::string& what, double from = 0,
                              double to = 1) const {
    const auto label = std::make_shared<std::string>(what);
    Monitor monitor{stop, [=, this](double fraction) {
                      if (on_activity) on_activity({step, *label, from + (to - from) * fraction});
                    }};
    monitor.on_status = [=](const std::string& status) { *label = what + ", " + status; };
    if (on_print) monitor.on_print = [=, this](const std::string& text) { on_print(step, text); };
    monitor.report(0);
    return monitor;
  }
};

/// An observer that reports a whole pipeline as one activity. It must not outlive the monitor.
inline Observer observer_of(const Monitor& monitor) {
  return {monitor.stop,
          [&](const Activity& activity) {
            if (monitor.on_progress) monitor.on_progress(activity.fraction);
          },
          [&](std::size_t /*step*/, const std::string& text) {
            if (monitor.on_print) monitor.on_print(text);
          }};
}

}  // namespace lockstep
