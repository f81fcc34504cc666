#pragma once

#include <map>

#include "core/execute/pass.hpp"
#include "core/execute/scratch_array.hpp"
#include "core/verify/compare/stage_trial.hpp"

namespace lockstep {

/// Turns a slab's report into one whose indices count in the whole array.
void place_in_whole(StageReport& report, const Slab& slab);

/// Adds a part's report to `all`. The worse one speaks for both, unless it had nothing to check.
void merge_part(StageReport& all, StageReport part);

/// Adds up the trials of a step's slabs to the verdict that the whole array would get.
class SlabVerdict {
 public:
  /// With a `scratch` folder, it keeps both sides' arrays and the limits there.
  SlabVerdict(const Step& step, std::optional<std::filesystem::path> scratch)
      : step_(step), scratch_(std::move(scratch)) {}

  void add(StageTrial part, Range range);
  [[nodiscard]] StageTrial conclude(const Parameters& parameters) const;

 private:
  void count_wide_limits(const Array& reference, const Limit& limit);
  void keep(std::optional<execute::ScratchArray>& whole, const Array& part, const Slab& slab);

  const Step& step_;
  std::optional<std::filesystem::path> scratch_;
  StageReport report_;
  InputSpecs inputs_;
  execute::StageTotals totals_;
  Index slabs_ = 0;
  double reference_seconds_ = 0;
  bool repeatable_ = true;
  bool excused_ = false;
  std::string drift_warning_;
  Magnitude reference_;
  double error_norm_ = 0;
  double drift_norm_ = 0;
  /// Whether a limit is too wide depends on the RMS of the whole, so the limits that might be are
  /// counted by size, in 64 bins to an octave.
  std::map<int, Index> wide_limits_;
  std::optional<execute::ScratchArray> tested_;
  std::optional<execute::ScratchArray> expected_;
  std::optional<execute::ScratchArray> limits_;
  Limit limit_;
};

}  // namespace lockstep
