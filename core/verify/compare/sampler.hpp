#pragma once

#include <cstdint>
#include <mutex>
#include <set>

#include "core/execute/run.hpp"
#include "core/verify/compare/compare.hpp"

namespace lockstep {

struct SampleDesign {
  Index parts = 4;  ///< The parts drawn for each stage, besides those at borders.
  std::uint64_t seed = 1;
};

/// Watches a run, and judges parts of each stage's result against the reference: the first and the
/// last index of every slab, and some that are drawn (docs/scale.md).
class Sampler {
 public:
  Sampler(const Plan& plan, const CompareOptions& options, const SampleDesign& sampling,
          const BackendInfo& tested);

  /// Several threads may call it at once.
  void inspect(const StepEvent& event, const Monitor& monitor);
  void note_failure(const StageFailure& failure);

  /// `stages` are those that the run completed. It took over slabs of the `resumed` ones unseen,
  /// and showed nothing of the `streamed` ones.
  [[nodiscard]] Report report(const std::vector<StageRun>& stages, const Names& resumed = {},
                              const Names& streamed = {}) const;

 private:
  struct Findings {
    StageReport report;
    std::set<Index> seen;  ///< The indices along `axis` that were checked.
    std::optional<int> axis;
  };

  [[nodiscard]] StageReport judge_part(const StepEvent& event, const Slab& part,
                                       const Monitor& monitor) const;

  const Plan& plan_;
  SampleDesign sampling_;
  Illustrations illustrations_;
  CheckBackends backends_;
  Report blank_;
  std::mutex mutex_;
  std::map<std::string, Findings> found_;
};

}  // namespace lockstep
