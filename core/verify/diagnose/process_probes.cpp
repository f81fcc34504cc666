#include <algorithm>

#include <fmt/format.h>

#include "core/verify/diagnose/probes.hpp"

namespace lockstep::diagnose {
namespace {

using Calls = std::vector<ExperimentRun>;

/// The first calls of a new process, up to one that fails.
DiagnosisContext::Branch first_calls(const DiagnosisContext& context, Calls& calls, bool logged) {
  const std::string what = "the first calls of a new process";
  const Index count = std::clamp<Index>(context.sides().repeats, usual_repeats, 8);
  return {what, context.sides().tested.name(), [=, &calls](DiagnosisContext& own) {
            Calls made;
            Names results;
            while (std::ssize(made) < count && (made.empty() || made.back().ran())) {
              made.push_back(own.run(what, Checks::all(poison::zero)));
              results.push_back(made.back().text());
            }
            if (logged) own.log(what, join(results, "; "));
            calls = std::move(made);
          }};
}

/// What the calls of a new process would show of kept state, if a second process does the same.
std::string state_shown(DiagnosisContext& context, const Calls& one, bool steadily_wrong) {
  if (one.empty()) return "";

  const auto changed = std::ranges::find_if(
      one, [&](const ExperimentRun& later) { return context.differ(one[0], later); });
  if (changed != one.end()) {
    return fmt::format(
        "In each of two new processes, call {} differed from the first, in the same way. Look for "
        "a static or "
        "__device__ variable that is not reset, or is set too late.",
        changed - one.begin() + 1);
  }
  if (!steadily_wrong || !std::ranges::all_of(one, &ExperimentRun::right)) return "";
  return "It is right in each of two new processes, and wrong in every run in the one that made "
         "earlier calls. Look for a table, "
         "a plan or a buffer that is kept from a call with other parameters or sizes.";
}

}  // namespace

void probe_in_new_processes(DiagnosisContext& context, bool steadily_wrong, bool compilers) {
  Calls one;
  std::vector<DiagnosisContext::Branch> branches =
      compilers ? compiler_branches(context) : std::vector<DiagnosisContext::Branch>();
  // A quick compilation takes less time than a new process does, so it is made in the one at hand.
  for (bool quick = true;
       quick && !branches.empty() && branches.front().backend == context.sides().tested.name();) {
    const Stopwatch compiling;
    branches.front().work(context);
    branches.erase(branches.begin());
    quick = compiling.seconds() < 1;
  }
  branches.push_back(first_calls(context, one, true));
  context.run_branches(branches);
  Findings& findings = context.findings;
  const std::string state = state_shown(context, one, steadily_wrong);
  Calls other;
  if (!state.empty()) context.run_branches({first_calls(context, other, false)});
  const auto alike = [&](const ExperimentRun& a, const ExperimentRun& b) {
    return !context.differ(a, b);
  };
  if (!state.empty() && std::ranges::equal(one, other, alike)) {
    // Kept state makes runs differ, and every new process seem a cure.
    for (const Finding& finding : std::vector(findings.all())) {
      if (finding.cause > Cause::second_call) findings.withdraw(finding.cause);
    }
    findings.add(Cause::second_call, state);
  }
  // Each of these settings also brings about what the earlier ones do.
  if (findings.has(Cause::fast_math)) findings.withdraw(Cause::fma);
  for (const Cause cause : {Cause::fast_math, Cause::fma})
    findings.explain_by(Cause::optimisation, cause);
}

}  // namespace lockstep::diagnose
