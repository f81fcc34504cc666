#include "core/verify/compare/stage_trial.hpp"

#include <algorithm>
#include <cmath>
#include <future>

#include <fmt/format.h>

#include "core/array/checksum.hpp"
#include "core/base/stopwatch.hpp"
#include "core/stage/solver.hpp"
#include "core/verify/compare/practice.hpp"
#include "core/verify/compare/reference.hpp"
#include "core/verify/compare/solver_trial.hpp"

namespace lockstep {
namespace {

class Trial {
 public:
  Trial(const Step& step, std::size_t index, StageCase work, const Sides& sides,
        const Observer& observer, const std::vector<Array>* recorded)
      : step_(step),
        index_(index),
        sides_(sides),
        observer_(observer),
        recorded_(recorded),
        result_{.report = {.id = step.name, .kind = step.declaration->name},
                .work = std::move(work)} {}

  StageTrial conclude() && {
    attempt("", [&] {
      result_.narrowed = narrow_inputs(result_.work, sides_);
      if (work().stage->reference_spec && !recorded_)
        report().against = describe_reference(*work().stage, sides_);
    });
    attempt("", [&] { run_both_at_once(); });
    attempt("", [&] { run_first(); });
    if (recorded_) {
      result_.expected.outputs = recorded_->empty() ? first_ : *recorded_;
      result_.expected.limits.assign(step_.outputs.size(), {.basis = "same bits"});
    } else {
      consult_reference(result_.expected, first_);
    }
    if (!failed_) find_limits_for(first_);
    if (!failed_)
      attempt("while measuring rounding, ", [&] { take(first_, judge_run(first_), 0); });
    const Stopwatch repeating;
    for (Index run = 1; run < sides_.repeats && !failed_; ++run) {
      // Once a stage has diverged, a few runs tell whether it is steady.
      if (run >= usual_repeats && (worst_.judgement.verdict == Verdict::diverged ||
                                   repeating.seconds() > sides_.repeat_seconds))
        break;
      attempt(fmt::format("on run {} of {}, ", run + 1, sides_.repeats), [&] { repeat(run); });
    }
    if (!failed_) rule();
    if (!failed_) require_finite(result_);
    return std::move(result_);
  }

 private:
  StageReport& report() { return result_.report; }
  [[nodiscard]] const StageCase& work() const { return result_.work; }

  /// Turns an error into the stage's verdict, unless it already has one as bad.
  void attempt(const std::string& where, const std::function<void()>& action) {
    try {
      action();
    } catch (const Cancelled&) {
      throw;
    } catch (CodeError& error) {
      error.locate(step_.name, fmt::format("{}: stage '{}'", step_.origin, step_.name));
      throw;
    } catch (const std::exception& error) {
      const Verdict verdict =
          exit_status_of(error) == ExitStatus::diverged ? Verdict::failed : Verdict::inconclusive;
      if (failed_ && verdict <= report().judgement.verdict) return;
      report().judgement = {
          .verdict = verdict, .basis = "none", .reason = where + message_of(error)};
      report().hung = dynamic_cast<const Hang*>(&error) != nullptr;
      failed_ = true;
    }
  }

  HostResult reference_run() {
    return run_reference(work(), sides_,
                         observer_.begin(index_, "on " + sides_.reference.name(), 0.1, 0.3));
  }

  /// Large arrays go to a GPU and back while the CPU computes the reference. Each side's result, or
  /// its error, is taken up in the usual order.
  void run_both_at_once() {
    constexpr Index large = Index{1} << 22;
    if (failed_ || recorded_ || work().stage->reference_spec ||
        work().inputs.at("input").size() < large || !sides_.tested.runs_kernels() ||
        sides_.reference.runs_kernels())
      return;
    tested_ahead_ = std::async(std::launch::async,
                               [this] { return run_tested(0, Monitor{observer_.stop}.quiet()); });
    reference_ahead_ = std::async(std::launch::deferred, [this] { return reference_run(); });
    reference_ahead_.wait();
  }

  /// `fallback` stands in for the outputs that the reference does not give.
  void consult_reference(Expectation& expected, const std::vector<Array>& fallback) {
    const bool sound = !failed_;
    bool have_reference = false;
    std::vector<Array> reference;
    attempt("on the reference, ", [&] {
      const HostResult run = reference_ahead_.valid() ? reference_ahead_.get() : reference_run();
      expected.outputs = reference = run.outputs;
      if (work().slab) expected.outputs = {work().trimmed(reference.front())};
      result_.answered = run.outputs.size();
      report().reference_seconds = run.seconds;
      have_reference = !fallback.empty() || run.outputs.size() == step_.outputs.size();
    });
    report().reference_failed = sound && failed_;
    if (!have_reference) return;
    reference_ = std::move(reference);
    // A diagnosis holds other runs of a faulty stage to the limits, so those must be the full ones.
    find_limits(expected, fallback,
                sound && !recorded_ && report().faults.empty() ? &first_ : nullptr);
  }

  void find_limits(Expectation& expected, const std::vector<Array>& fallback,
                   const std::vector<Array>* result) {
    attempt("while measuring rounding, ", [&] {
      expected = expect(work(), reference_, fallback, step_.tolerance, sides_,
                        observer_.begin(index_, "measuring rounding", 0.3, 0.6), result);
    });
  }

  /// A recording's limits are worked out only for a run that does not have its bits.
  void find_limits_for(const std::vector<Array>& outputs) {
    Expectation& expected = result_.expected;
    if (!recorded_ || !result_.truth.limits.empty() ||
        std::ranges::equal(outputs, expected.outputs, same_bits))
      return;
    consult_reference(result_.truth, expected.outputs);
    if (!failed_) expected.limits = result_.truth.limits;
  }

  HostResult run_tested(Index run, const Monitor& monitor) {
    HostResult result = sides_.tested.run(work(), Checks::for_run(run), monitor, &first_run_);
    if (run == 0) first_run_ = result;
    result.outputs.front() = work().trimmed(result.outputs.front());
    report().seconds = std::fmin(report().seconds, result.seconds);
    report().repeats = run + 1;
    // A byte that is written with the guard's own value is missed, so the fullest account is kept.
    const auto bytes = [](const std::vector<Fault>& faults) {
      return faults.empty() ? 0 : faults.front().bytes;
    };
    if (bytes(result.faults) > bytes(report().faults)) report().faults = result.faults;
    return result;
  }

  void run_first() {
    const HostResult run =
        tested_ahead_.valid()
            ? tested_ahead_.get()
            : run_tested(0, observer_.begin(index_, "on " + sides_.tested.name(), 0, 0.1));
    result_.tested = first_ = run.outputs;
    report().compiler = run.compiler;
    result_.counts = run.counts;
    report().warnings = step_.warnings(specs_of(work().inputs), work().parameters, run.counts);
    const Array& output = first_.front();
    if (output.spec().rank() == 0 && !is_complex(output.spec().dtype))
      report().value = output.at(0);
  }

  void repeat(Index run) {
    const Monitor monitor =
        observer_.begin(index_, "repeating on " + sides_.tested.name(), 0.6, 0.8);
    const std::vector<Array> outputs =
        run_tested(
            run, monitor.part(static_cast<double>(run - 1), static_cast<double>(sides_.repeats - 1))
                     .quiet())
            .outputs;
    const bool same = std::ranges::equal(outputs, first_, same_bits);
    if (result_.expected.provisional && (!same || !report().faults.empty()))
      find_limits(result_.expected, first_, nullptr);
    if (same) return;
    find_limits_for(outputs);
    if (failed_) return;
    const OutputJudgement worst_output = judge_run(outputs);
    const Verdict from_first = against_first(outputs);
    if (from_first == Verdict::identical) return;  // Only the payloads of NaNs differ.
    report().repeatable = false;
    report().unsteady = report().unsteady || from_first == Verdict::diverged;
    take(outputs, worst_output, run);
    if (!report().unsteady || worst_.judgement.coarse != fell_the_other_way) return;
    // What looked like ties differs from run to run, so it is something else.
    result_.expected.limits = careful_limits_;
    for (const auto& [one, number] : {std::pair(first_, Index{0}), {outputs, run}})
      take(one, judge_outputs(*work().stage, one, result_.expected), number);
  }

  /// Ties and positions are the same in every run, so they excuse no difference between runs.
  Verdict against_first(const std::vector<Array>& outputs) {
    const auto verdict = [&] {
      return judge_outputs(*work().stage, outputs, between_runs_).judgement.verdict;
    };
    if (between_runs_.limits.empty()) {
      between_runs_ = {first_, careful_limits_.empty() ? result_.expected.limits : careful_limits_};
      for (Limit& limit : between_runs_.limits) limit.rms *= 2;  // Both have errors.
    }
    const Verdict careful = verdict();
    if (careful != Verdict::diverged || report().unsteady) return careful;
    between_runs_ = allow_for_variation(work(), between_runs_, outputs, sides_, measuring());
    return verdict();
  }

  [[nodiscard]] Monitor measuring() const {
    return observer_.begin(index_, "measuring rounding", 0.6, 0.6).quiet();
  }

  /// Judges a run, with wider limits if it is the first to need them.
  OutputJudgement judge_run(const std::vector<Array>& outputs) {
    Expectation& expected = result_.expected;
    if (expected.provisional) return *expected.provisional;
    OutputJudgement worst_output = judge_outputs(*work().stage, outputs, expected);
    if (worst_output.judgement.verdict != Verdict::diverged || !work().stage->reference_spec ||
        !careful_limits_.empty())
      return worst_output;
    careful_limits_ = expected.limits;
    expected = allow_for_practice(work(), expected, outputs, sides_, true, measuring());
    if (recorded_) result_.truth.limits = expected.limits;
    return judge_outputs(*work().stage, outputs, expected);
  }

  /// Keeps the first run that diverges, or else the worst.
  void take(const std::vector<Array>& outputs, const OutputJudgement& worst_output, Index run) {
    if (run > 0 && worst_.judgement.verdict == Verdict::diverged) return;
    if (run > 0 && !worst_output.is_worse_than(worst_)) return;
    worst_ = worst_output;
    if (worst_output.judgement.verdict != Verdict::diverged) return;
    result_.tested = outputs;
    diverging_run_ = run;
  }

  void rule() {
    Judgement& judgement = report().judgement = worst_.judgement;
    const Array& output = result_.tested[worst_.output];
    result_.judged = worst_.output;
    report().spec = output.spec();
    report().coverage = 1;
    if (step_.outputs.size() > 1) report().output = work().stage->outputs[worst_.output].name;
    const bool alone = recorded_ ? recorded_->empty()
                                 : reference_for(*work().stage, sides_) == ReferenceKind::repeats;
    if (alone && judgement.basis != "tolerance") judgement.basis = "repeats";
    if (alone && sides_.repeats == 1) {
      judgement = {.basis = "none", .reason = "it has no reference, and was not repeated"};
      report().coverage = 0;
    }

    Names reasons;
    for (const Fault& fault : report().faults) reasons.push_back(describe(fault));
    for (std::size_t i = 0; i < first_.size(); ++i) {
      const Port& port = work().stage->outputs[i];
      if (port.role == Port::Role::unjudged &&
          count_poison(first_[i], Checks::for_run(0).outputs) > 0)
        reasons.push_back("it left some of " + port.name + " unwritten");
    }
    if (judgement.verdict == Verdict::diverged) {
      // Narrower elements equal the poison by chance.
      if (size_of(output.spec().dtype) >= 4)
        report().unwritten = count_poison(output, Checks::for_run(diverging_run_).outputs);
      if (report().unwritten > 0) {
        reasons.push_back("the poison that the output was filled with is still in " +
                          counted(report().unwritten, "element"));
      } else if (report().unsteady) {
        reasons.push_back(
            fmt::format("{} runs on differently poisoned memory disagree by more than rounding",
                        report().repeats));
      }
      if (!judgement.reason.empty() && report().unwritten == 0) reasons.push_back(judgement.reason);
    }
    if (reasons.empty()) return;
    judgement.verdict = Verdict::diverged;
    judgement.reason = join(reasons, "; ");
  }

  const Step& step_;
  std::size_t index_;
  const Sides& sides_;
  const Observer& observer_;
  const std::vector<Array>* recorded_;
  StageTrial result_;
  HostResult first_run_;  ///< It has all outputs, and a slab's overlap.
  std::vector<Array> first_;
  std::vector<Array> reference_;
  OutputJudgement worst_;
  Index diverging_run_ = 0;
  bool failed_ = false;
  std::vector<Limit> careful_limits_;  ///< The limits before they were widened, if they were.
  Expectation between_runs_;
  std::future<HostResult> reference_ahead_;
  std::future<HostResult> tested_ahead_;
};

}  // namespace

StageTrial try_stage(const Step& step, std::size_t index, StageCase work, const Sides& sides,
                     const Observer& observer) {
  if (step.declaration->solver) return try_solver(step, index, std::move(work), sides, observer);
  return Trial(step, index, std::move(work), sides, observer, nullptr).conclude();
}

StageTrial replay_stage(const Step& step, std::size_t index, StageCase work,
                        const std::vector<Array>& recorded, const Sides& sides,
                        const Observer& observer) {
  return Trial(step, index, std::move(work), sides, observer, &recorded).conclude();
}

void require_finite(StageTrial& trial) {
  const StageDeclaration& stage = *trial.work.stage;
  if (stage.is_phase) return;  // A solver refuses such data itself.
  if (!has_finite(trial.work.inputs.at("input"))) trial.report.note_nothing_finite("its input");
  // A table of no objects is an answer.
  if (std::ranges::none_of(trial.tested, [](const Array& result) {
        return result.size() == 0 || has_finite(result);
      }))
    trial.report.note_nothing_finite("its result");
}

void illustrate(StageTrial& trial, const Illustrations& wanted, const Monitor& monitor) {
  if (trial.tested.empty() || trial.report.coverage == 0) return;
  StageReport& report = trial.report;
  if (wanted.checksums) {
    for (const Array& output : trial.tested) report.checksums.push_back(checksum(output));
  }
  if (!wanted.snapshots || trial.expected.outputs.empty()) return;
  report.snapshot =
      take_snapshot(source_of(trial.tested[trial.judged]),
                    source_of(trial.expected.outputs[trial.judged]), report.judgement, monitor);
}

}  // namespace lockstep
