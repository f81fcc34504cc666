#include "core/verify/selftest.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/stopwatch.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/example.hpp"

namespace lockstep::selftest {
namespace {

constexpr Index usual_rounds = 24;
constexpr double usual_seconds = 40;  // Leaves a slow host time to finish its case within a minute.

struct Standing {
  StageReport worst;
  std::optional<Plan> plan;  ///< Kept if it diverged.
  Index set_aside = 0;

  [[nodiscard]] bool settled() const { return plan.has_value(); }
};

/// A drawn input may itself be too ill-conditioned to judge by, which says nothing of the card.
bool is_ill_conditioned(const StageReport& stage) {
  return stage.judgement.verdict == Verdict::inconclusive && stage.coverage > 0;
}

void try_case(const std::string& kind, Draw draw, const Sides& sides,
              const Illustrations& illustrations, const std::stop_token& stop, Standing& standing) {
  const StageExample example = draw_example(kind, draw);
  const Plan plan = plan_of_one_stage(kind, example.inputs, example.parameters);
  plan.check_backend(sides.tested.info());
  const Step& step = plan.steps.front();
  StageTrial trial =
      try_stage(step, 0, {step.declaration, example.inputs, step.parameters}, sides, {stop});
  if (is_ill_conditioned(trial.report)) {
    ++standing.set_aside;
    return;
  }
  const Index cases = ++standing.worst.cases;
  if (cases > 1 &&
      !OutputJudgement{trial.report.judgement}.is_worse_than({standing.worst.judgement}))
    return;
  illustrate(trial, {.snapshots = illustrations.snapshots}, {stop});
  StageReport& worst = standing.worst = trial.report;
  worst.cases = cases;
  worst.example = describe(example, draw);
  worst.warnings.clear();  // These, the value and the times are about a random input.
  worst.value.reset();
  worst.seconds = worst.reference_seconds = not_measured;
  if (is_divergence(worst.judgement.verdict)) standing.plan = plan;
}

}  // namespace

Result run(const CompareOptions& options, const Schedule& schedule, const Monitor& monitor) {
  const Stopwatch stopwatch;
  CheckBackends backends(options);
  Result outcome{
      {.backend = backends.sides.tested.info(), .reference = backends.sides.reference.info()}, {}};
  const std::vector<StageDeclaration>& catalog = stage_catalog();
  const Index kinds = std::ssize(catalog);
  std::vector<Standing> standings(catalog.size());
  for (Index number = 0; !std::ranges::all_of(standings, &Standing::settled); ++number) {
    const Index round = number / kinds;
    const double done = std::max(stopwatch.seconds() / schedule.duration.value_or(usual_seconds),
                                 schedule.duration ? 0 : static_cast<double>(round) / usual_rounds);
    Standing& standing = standings[number % kinds];
    // Every stage gets a verdict, however short the time.
    if (done >= 1 &&
        std::ranges::all_of(standings, [](const Standing& one) { return one.worst.cases > 0; }))
      break;
    if (standing.settled() || (done >= 1 && standing.worst.cases > 0)) continue;
    monitor.report(std::min(done, 1.0));
    Draw draw(schedule.seed, number);
    draw.large = round % 4 == 3;
    try_case(catalog[number % kinds].name, draw, backends.sides, options.illustrations,
             monitor.stop, standing);
  }

  Index cases = 0;
  Index set_aside = 0;
  for (const Standing& standing : standings) {
    outcome.report.stages.push_back(standing.worst);
    if (!outcome.culprit) outcome.culprit = standing.plan;
    cases += standing.worst.cases;
    set_aside += standing.set_aside;
  }
  outcome.report.notes.push_back(fmt::format(
      "{}: {} of seed {} in {}{}. The figures are those of each stage's worst.", options.backend,
      counted(cases, "case"), schedule.seed, format_seconds(stopwatch.seconds()),
      set_aside > 0 ? fmt::format(", and {} too ill-conditioned to judge by", set_aside) : ""));
  return outcome;
}

}  // namespace lockstep::selftest
