#pragma once

#include <optional>
#include <string>

#include "core/pipeline/plan.hpp"
#include "core/verify/compare/limits.hpp"
#include "core/verify/compare/report.hpp"

// These functions ask the reference which of two results is wrong.
namespace lockstep::baseline {

/// Holds recorded outputs to the reference on their own inputs. It gives nothing unless a built-in
/// stage defines them all, as this runs none of a user's code.
std::optional<Judgement> judge_recorded(StageCase work, const std::vector<Array>& outputs,
                                        Precision recorded, const Sides& sides,
                                        const Monitor& monitor);

/// Says which result is wrong. A side is absent if the reference has no answer for it.
Blame blame(const std::optional<Judgement>& old_result, const std::optional<Judgement>& new_result,
            const std::string& reference);

/// Describes each setting or wire that differs, as in "sigma was 2 and is 3".
Names changed_settings(const Step& before, const Step& now);

/// Withdraws a divergence, for results that are each within the reference's limit. How far apart
/// they are counts only for a `whole` array.
void excuse(StageReport& stage, const Judgement& old_result, const Judgement& new_result,
            const std::string& reference, bool whole = true);

}  // namespace lockstep::baseline
