#pragma once

#include "gpu/watch/suspects.hpp"

namespace lockstep::watch {

/// The observer of `check`.
class Checker final : public Observer {
 public:
  explicit Checker(const Shared& shared) : shared_(shared), suspects_(shared) {}

  std::function<void(Json&)> launch(Device& device, const Launch& launch, Json& step) override;
  void transfer(Device& device, const Transfer& transfer, Json& step) override;
  void lose_track(const Launch* launch) override { suspects_.lose_track(launch); }
  [[nodiscard]] bool wants_graph(int launches) const override;
  void spend(double seconds) override { spent_ += seconds; }

 private:
  [[nodiscard]] bool has_time() const;
  bool is_due(const Launch& launch);
  void examine(Rerun& rerun, Json& step);
  bool find_stray_writes(Rerun& rerun, Json& step);
  bool find_variation(Rerun& rerun, Json& step);
  void compare_with_ptx(Rerun& rerun, Json& step);

  /// The first real difference, with both versions of its values if they are small.
  Json describe(Rerun& rerun, const std::vector<Difference>& differences);
  void report(Json& step, Json finding, bool alarm);

  Shared shared_;
  Suspects suspects_;
  double start_ = seconds_now();
  double spent_ = 0;
  double launches_ = 0;
};

}  // namespace lockstep::watch
