#pragma once

#include "core/api/context.hpp"
#include "core/base/stopwatch.hpp"

namespace lockstep {

/// Progress and notices on standard error. A terminal gets one line that is redrawn; a log gets a
/// line every few seconds, and none from short work.
class Terminal {
 public:
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() { clear(); }

  void show(const api::ProgressEvent& progress);
  void print(const std::string& text);

 private:
  void clear();

  bool redraws_;
  bool drawn_ = false;
  Stopwatch since_shown_;
};

}  // namespace lockstep
