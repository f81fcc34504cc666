#pragma once

#include "core/verify/compare/check_loop.hpp"

namespace lockstep {

/// Where the reference also runs the pipeline on its own results.
enum class Drift { nowhere, after_a_divergence, everywhere };

/// Holds each step to the reference backend, on the input that the tested backend really had.
class Comparer final : public CheckLoop {
 public:
  /// Throws Unavailable if either cannot start: a check never passes with its backend unused.
  Comparer(const Plan& plan, const CompareOptions& options, const Observer& observer, Drift drift);

 private:
  void on_input(const std::string& key, std::size_t index) override;
  std::optional<StageReport> obstacle_to(const Step& step) override;
  StageTrial judge(const Step& step, std::size_t index, const StepPart& part, StageCase work,
                   const Observer& observer) override;
  void skip(const Step& step, const StepPart& part, const StageCase& work, bool reference_failed,
            const Monitor& monitor) override;
  void conclude(const Step& step, std::size_t index, const SlabCut& cut,
                StageTrial& trial) override;
  void follow_reference(const Step& step, const StepPart& part, StageTrial& trial,
                        const Monitor& monitor);

  Drift drift_;
  Values reference_;
};

/// Makes a check on each backend in turn. One that is unavailable gets a report in which nothing is
/// judged; if all are, this throws Unavailable.
Reports for_each_backend(const Names& backends,
                         const std::function<Report(const std::string&)>& check);

Report compare_plan(const Plan& plan, const CompareOptions& options, const Observer& observer = {},
                    const TrialCallback& on_stage = {});

}  // namespace lockstep
