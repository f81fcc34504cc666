#include "core/verify/diagnose/search.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/verify/diagnose/probes.hpp"
#include "core/verify/diagnose/size_search.hpp"

namespace lockstep::diagnose {
namespace {

constexpr Index search_repeats = 2000;

std::optional<StageTrial> repeat_often(DiagnosisContext& context) {
  Sides sides = context.sides();
  sides.repeats = search_repeats;
  sides.repeat_seconds = context.budget().seconds() / 6;
  const Monitor monitor = context.begin("repeating");
  StageTrial trial =
      try_stage(context.step(), 0, context.trial().work, sides, observer_of(monitor));
  const bool fails = is_divergence(trial.report.judgement.verdict);
  context.log(counted(trial.report.repeats, "run"), fails ? "one is wrong" : "all right");
  return fails ? std::optional(std::move(trial)) : std::nullopt;
}

}  // namespace

Search search_further(DiagnosisContext& context) {
  Search search{repeat_often(context)};
  if (search.failing) return search;
  StageCase work = context.trial().work;
  if (const std::string obstacle = context.obstacle_to_resizing(); !obstacle.empty()) {
    context.log("other sizes", "not tried: " + obstacle);
  } else {
    SizeSearch sizes = search_sizes(context, context.budget().seconds() / 2.5);
    search = {std::move(sizes.failing), false, sizes.notes};
    // A smaller input may not reach a loop's second turn, so it serves only for a slow stage.
    if (context.trial().report.seconds > 0.002) work.inputs = sizes.smaller;
  }
  if (search.failing || !context.sides().tested.runs_kernels()) return search;

  context.begin("compute-sanitizer").check();
  std::vector<SanitizerRun> runs =
      run_sanitizer(context.sides().tested.name(), work, context.worker(), false);
  for (SanitizerRun& run : runs) {
    // racecheck only warns of hazards within a warp, and of those that may be harmless.
    if (!run.found.starts_with("Warning")) continue;
    search.notes.push_back(fmt::format("{}: {}: {}", context.step().name, run.tool, run.found));
    run.found = "a warning";
  }
  read_sanitizer(context, runs);
  if (context.findings.all().empty()) return search;
  search.explained = true;
  Judgement& judgement = search.failing.emplace(context.trial()).report.judgement;
  judgement.verdict = Verdict::diverged;
  judgement.reason = "its results are right so far, but compute-sanitizer finds a fault in it";
  judgement.worst.reset();
  return search;
}

}  // namespace lockstep::diagnose
