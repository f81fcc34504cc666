#pragma once

#include <set>

#include "gpu/watch/rerun.hpp"

namespace lockstep::watch {

/// Follows values that varied between runs through the rest of the program, since a library's
/// scratch and an array's padding vary harmlessly. Each later launch that can reach them runs once
/// more on their other version, until they are overwritten or reach the host.
class Suspects {
 public:
  explicit Suspects(const Shared& shared) : shared_(shared) {}

  /// Takes the values that differ in a rerun's latest run as the other version.
  void add(Rerun& rerun, const std::vector<Difference>& differences, StepNumber origin);

  /// Whether the arguments of a launch lead to any.
  bool concern(const Launch& launch);

  void follow(Rerun& rerun, StepNumber step);
  void follow(Device& device, const Transfer& transfer, StepNumber step);

  /// Follows those of a launch no further.
  void dismiss(StepNumber origin);

  /// Notes those that work which was not watched may have read: those at a launch's pointers, or
  /// with no launch all of them. They are followed further where they have not been overwritten.
  void lose_track(const Launch* launch);
  /// Is called before a step, and after one, with nothing running.
  void drop_overwritten(Device& device);
  void remember_contents(Device& device);

 private:
  void take(Rerun& rerun, const Difference& difference);
  /// Writes an event on their origin, and dismisses them.
  void settle(StepNumber origin, const char* event, StepNumber step);

  Shared shared_;
  std::set<StepNumber> open_;
  std::set<StepNumber> lost_;
  bool in_doubt_ = false;
};

}  // namespace lockstep::watch
