#include "core/verify/compare/solver_trial.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/stages/catalog.hpp"
#include "core/verify/compare/reference.hpp"

namespace lockstep {
namespace {

/// An envelope only grows with its nudges, so the further ones are needed only to call a step bad.
Declared with_more_nudges(StageDeclaration phase) {
  phase.comparison.nudges = 8;
  return std::make_shared<StageDeclaration>(std::move(phase));
}

StageTrial try_phase(Step phase, std::size_t index, StageCase work, const Sides& sides,
                     const Observer& observer) {
  StageTrial trial = try_stage(phase, index, work, sides, observer);
  if (trial.report.judgement.verdict != Verdict::diverged) return trial;
  const Declared patient = with_more_nudges(*phase.declaration);
  phase.declaration = patient;
  StageTrial again =
      try_stage(phase, index, {patient, std::move(work.inputs), work.parameters}, sides, observer);
  // A result that was wrong once stays wrong, even if it does not come back.
  return std::ranges::equal(trial.tested, again.tested, same_bits) ? again : trial;
}

class SolverTrial {
 public:
  SolverTrial(const Step& step, std::size_t index, StageCase whole, const Sides& sides,
              const Observer& observer)
      : step_(step), index_(index), whole_(std::move(whole)), sides_(sides), observer_(observer) {}

  StageTrial conclude() && {
    const bool narrowed = narrow_inputs(whole_, sides_);
    Batching batching{sides_.tested, {observer_.stop}};
    // A chart of drift follows single steps, and a tolerance is relative to each step's own values.
    if (!sides_.follow_solvers && !step_.tolerance)
      batching.accept = std::bind_front(&SolverTrial::judge_batch, this);
    const std::vector<Array> stepwise =
        walk_phases(step_, whole_, std::bind_front(&SolverTrial::judge_phase, this), batching);
    if (stopped_) {
      stopped_->report.iteration_errors = errors_;
      stopped_->carried = reference().outputs;
      return std::move(*stopped_);
    }
    // What `run` gives must be what was just judged.
    StageTrial trial = replay_stage(step_, index_, whole_, stepwise, once(), observer_);
    trial.narrowed = narrowed;
    StageReport& report = trial.report;
    report.iterations = iterations_in(stepwise.back());
    report.iteration_errors = errors_;
    report.counterpart = "the run in steps";
    if (report.judgement.verdict > Verdict::rounding) return trial;
    const HostResult other = reference();
    trial.expected = {other.outputs, {}};
    trial.judged = 0;
    report.reference_seconds = other.seconds;
    report.judgement = worst_.judgement;
    report.judgement.worst.reset();  // It lies in a state that is gone.
    report.output.clear();
    report.spec = trial.tested.front().spec();
    report.repeats = sides_.repeats;
    report.repeatable = report.repeatable && repeatable_;
    return trial;
  }

 private:
  [[nodiscard]] Sides once() const {
    Sides sides = sides_;
    sides.repeats = 1;
    return sides;
  }

  std::vector<Array> judge_phase(const Step& phase, StageCase work, const SolverDriver& driver) {
    const Observer within{observer_.stop, [&](const Activity&) {
                            if (observer_.on_activity)
                              observer_.on_activity({index_, driver.status(), driver.fraction()});
                          }};
    const bool same_kernels_as_before = driver.phase() == Phase::step && driver.iteration() > 1;
    StageTrial trial =
        try_phase(phase, index_, std::move(work), same_kernels_as_before ? once() : sides_, within);
    const OutputJudgement worst_output{trial.report.judgement};
    if (driver.phase() != Phase::finish) chart(trial, driver.phase());
    if (is_divergence(worst_output.judgement.verdict) || trial.report.coverage == 0) {
      stopped_ = as_solver(std::move(trial), step_, phase);
      return {};
    }
    if (driver.phase() == Phase::start || worst_output.is_worse_than(worst_)) {
      worst_ = worst_output;
      if (worst_output.judgement.verdict == Verdict::inconclusive)
        worst_.judgement.reason.insert(
            0, fmt::format("in its {} at iteration {}, ", trial.report.output, driver.iteration()));
    }
    repeatable_ = repeatable_ && trial.report.repeatable;
    return trial.tested;
  }

  bool judge_batch(const StepBatch& batch) try {
    const Monitor monitor = observer_.begin(index_, fmt::format("iteration {}", batch.first), 0, 0);
    StageCase work = batch.work;
    const std::vector<Array> reference = run_reference(work, sides_, monitor).outputs;
    const auto judged = [&] {
      const Expectation expected =
          expect(work, reference, {}, std::nullopt, sides_, monitor, &batch.outputs);
      return expected.provisional ? *expected.provisional
                                  : judge_outputs(*work.stage, batch.outputs, expected);
    };
    OutputJudgement worst_output = judged();
    if (worst_output.judgement.verdict == Verdict::diverged) {
      work.stage = with_more_nudges(*work.stage);
      worst_output = judged();
    }
    if (worst_output.judgement.verdict > Verdict::rounding) return false;
    if (worst_output.is_worse_than(worst_)) worst_ = worst_output;
    for (Index step = 0; step < batch.count; ++step)
      errors_.push_back(
          {judge(layer_of(batch.outputs[0], step), layer_of(reference[0], step), {}).relative_l2});
    return true;
  } catch (const Error&) {
    return false;
  }

  void chart(const StageTrial& trial, Phase phase) {
    const bool both = !trial.tested.empty() && !trial.expected.outputs.empty();
    const double drift = both && sides_.follow_solvers ? follow(trial, phase) : not_measured;
    if (phase != Phase::step || !both) return;
    const bool diverged = is_divergence(trial.report.judgement.verdict);
    errors_.push_back({diverged ? trial.report.judgement.relative_l2
                                : judge(trial.tested[0], trial.expected.outputs[0], {}).relative_l2,
                       drift});
  }

  /// Takes the reference's own state one phase on, and measures the distance from it.
  double follow(const StageTrial& trial, Phase phase) try {
    if (phase == Phase::start) own_state_ = trial.work.inputs;
    if (own_state_.empty()) return not_measured;
    const StageCase work{trial.work.stage, own_state_, trial.work.parameters};
    const std::vector<Array> outputs =
        phase == Phase::start ? trial.expected.outputs
                              : sides_.reference.run(work, std::nullopt, {observer_.stop}).outputs;
    for (std::size_t i = 0; i + (phase == Phase::step ? 1 : 0) < outputs.size(); ++i)
      own_state_[work.stage->outputs[i].name] = outputs[i];
    return judge(trial.tested[0], outputs[0], {}).relative_l2;
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception&) {  // Drift never decides a verdict.
    own_state_.clear();
    return not_measured;
  }

  /// A failure of the reference's own chain only ends the measuring of drift.
  HostResult reference() try {
    return sides_.reference.run(whole_, std::nullopt,
                                observer_.begin(index_, "on " + sides_.reference.name()));
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception&) {
    return {{.seconds = not_measured}, {}};
  }

  const Step& step_;
  std::size_t index_;
  StageCase whole_;
  const Sides& sides_;
  const Observer& observer_;
  std::optional<StageTrial> stopped_;
  OutputJudgement worst_;
  std::vector<IterationError> errors_;
  Arrays own_state_;
  bool repeatable_ = true;
};

}  // namespace

Step phase_step(const Step& solver, Phase phase, Index iteration) {
  const auto key = [&](const Port& port, Index after) {
    return fmt::format("{}.{}@{}", solver.name, port.name, after);
  };
  Step step = solver;
  step.declaration = share_stage(phase_of(*solver.declaration, phase).name);
  step.parameters.values["iteration"] = iteration;
  if (const auto& state = solver.declaration->solver; state && phase != Phase::start) {
    for (const Port& port : state->fixed) step.inputs[port.name] = key(port, 0);
    for (const Port& port : state->moving)
      step.inputs[port.name] = key(port, phase == Phase::step ? iteration - 1 : iteration);
  }
  step.outputs.pop_back();
  if (phase == Phase::finish) return step;
  step.outputs.clear();
  for (const Port& port : step.declaration->outputs) step.outputs.push_back(key(port, iteration));
  return step;
}

std::vector<Array> walk_phases(const Step& solver, const StageCase& whole, const PhaseRunner& run,
                               const Batching& batching) {
  Arrays values = whole.inputs;
  SolverDriver driver(*whole.stage, values.at("input").spec(), whole.parameters);
  DType type = DType::float32;
  const auto number = [](const Array& scalar) { return scalar.at(0); };
  Index singly_until = 0;
  while (true) {
    if (const auto batch =
            batching.accept && driver.iteration() >= singly_until
                ? take_steps(*whole.stage, values, driver, batching.side, batching.monitor)
                : std::nullopt) {
      singly_until = batch->first + batch->count;
      if (batch->sound && batching.accept(*batch)) {
        for (Index step = 0; step < batch->count; ++step)
          driver.advance(values, batch->outputs_of(step), number);
        continue;
      }
    }
    const Step phase = phase_step(solver, driver.phase(), driver.iteration());
    std::vector<Array> outputs =
        run(phase, {phase.declaration, values, driver.parameters()}, driver);
    if (outputs.empty()) return outputs;
    if (driver.phase() == Phase::finish) {
      outputs.push_back(driver.residuals(whole.derive().outputs.back().as(type)));
      return outputs;
    }
    type = outputs.back().spec().dtype;
    driver.advance(values, std::move(outputs), number);
  }
}

StageTrial as_solver(StageTrial trial, const Step& solver, const Step& phase) {
  trial.phase = phase;
  trial.report.kind = solver.declaration->name;
  trial.report.iteration = phase.parameters.integer("iteration");
  trial.report.phase = split(phase.declaration->name, '.').back();
  return trial;
}

StageTrial try_solver(const Step& step, std::size_t index, StageCase whole, const Sides& sides,
                      const Observer& observer) {
  return SolverTrial(step, index, std::move(whole), sides, observer).conclude();
}

}  // namespace lockstep
