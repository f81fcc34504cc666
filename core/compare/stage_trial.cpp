#include "core/compare/stage_trial.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/compare/envelope.hpp"

namespace lockstep {
namespace {

using Rule = Comparison::Rule;

class Trial {
 public:
  Trial(const Step& step, std::size_t index, Arrays inputs, const Parameters& parameters,
        const Sides& sides, const Observer& observer)
      : step_(step),
        index_(index),
        inputs_(std::move(inputs)),
        parameters_(parameters),
        sides_(sides),
        observer_(observer),
        result_{.report = {.id = step.name, .kind = step.declaration->name}} {}

  StageTrial conclude() && {
    attempt("", [&] { narrow_inputs(); });
    attempt("", [&] {
      const HostResult run = run_on_side(sides_.tested, 0, 0.15);
      result_.tested = run.outputs;
      result_.report.seconds = run.seconds;
      result_.report.warnings = step_.warnings(specs_of(inputs_), parameters_, run.counts);
      if (run.outputs.front().spec().rank() == 0) result_.report.value = run.outputs.front().at(0);
    });
    attempt("on the reference, ", [&] {
      const HostResult run = run_on_side(sides_.reference, 0.15, 0.4);
      result_.reference = run.outputs;
      result_.report.reference_seconds = run.seconds;
    });
    if (!failed_)
      attempt("while measuring rounding on the CPU, ", [&] { judge_outputs(limits()); });
    return std::move(result_);
  }

 private:
  /// Turns an error into the stage's verdict, unless it already has one as bad.
  void attempt(const std::string& where, const std::function<void()>& work) {
    try {
      work();
    } catch (const Cancelled&) {
      throw;
    } catch (const std::exception& error) {
      const Verdict verdict =
          exit_status_of(error) == ExitStatus::diverged ? Verdict::failed : Verdict::inconclusive;
      if (failed_ && verdict <= result_.report.judgement.verdict) return;
      result_.report.judgement = {
          .verdict = verdict, .basis = "none", .reason = where + message_of(error)};
      failed_ = true;
    }
  }

  /// A side that works in float32 never sees more of a float64 input, so neither may the other.
  void narrow_inputs() {
    judged_ = std::min(sides_.tested.precision_for(step_, inputs_),
                       sides_.reference.precision_for(step_, inputs_));
    for (auto& [port, array] : inputs_) {
      if (judged_ != Precision::float32 || array.spec().dtype != DType::float64) continue;
      array = convert(array, DType::float32);
      result_.narrowed = true;
    }
  }

  HostResult run_on_side(Side& side, double from, double to) {
    return side.run(step_, inputs_, parameters_, side.precision_for(step_, inputs_),
                    observer_.begin(index_, "on " + side.name(), from, to));
  }

  std::vector<Limit> limits() {
    const std::size_t count = step_.outputs.size();
    if (sides_.require_identical) return {count, {.basis = "identical bits required"}};
    if (step_.tolerance) {
      std::vector<Limit> all;
      all.reserve(count);
      for (const Array& reference : result_.reference) {
        all.push_back({.kind = Limit::Kind::uniform,
                       .basis = "tolerance",
                       .uniform = *step_.tolerance * largest_magnitude(reference)});
      }
      return all;
    }
    if (step_.declaration->comparison.rule == Rule::exact) return {count, {.basis = "exact"}};
    return envelopes();
  }

  std::vector<Limit> envelopes() {
    const Comparison& comparison = step_.declaration->comparison;
    const Monitor monitor = observer_.begin(index_, "measuring rounding", 0.4, 0.8);
    const double runs = comparison.nudges + 2;
    const auto run = [&](const Arrays& inputs, Precision precision, int part) {
      return sides_.cpu.run(step_, inputs, parameters_, precision, monitor.part(part, runs))
          .outputs;
    };

    const bool single = judged_ == Precision::float32;
    std::vector<Envelope> envelopes;
    for (Array& truth : single&& sides_.reference.name() == "cpu64"
                            ? std::vector(result_.reference)
                            : run(inputs_, single ? Precision::float64 : Precision::extended, 0)) {
      envelopes.emplace_back(std::move(truth));
    }
    std::uint64_t seed = 0;
    for (int trial = 0; trial <= comparison.nudges; ++trial) {
      Arrays inputs = inputs_;
      if (trial > 0) {
        for (auto& [port, array] : inputs) array = nudge(array, storage_of(judged_), ++seed);
      }
      const std::vector<Array> outputs = run(inputs, judged_, trial + 1);
      for (std::size_t i = 0; i < outputs.size(); ++i) envelopes[i].include(outputs[i]);
    }

    const auto mixed = step_.declaration->derive(specs_of(inputs_), parameters_).mixed_axes;
    std::vector<Limit> all;
    for (Envelope& envelope : envelopes) {
      monitor.check();
      all.push_back(std::move(envelope).limit(mixed, comparison.transform, storage_of(judged_)));
    }
    return all;
  }

  void judge_outputs(const std::vector<Limit>& limits) {
    const bool search = step_.declaration->comparison.rule == Rule::search &&
                        limits.back().kind == Limit::Kind::per_element;
    const auto severity = [](const Judgement& judgement) {
      return std::pair(judgement.verdict, std::fmax(judgement.error_over_limit, 0));
    };
    StageReport& report = result_.report;
    for (std::size_t i = 0; i < limits.size(); ++i) {
      const Array& tested = result_.tested[i];
      const Array& reference = result_.reference[i];
      const Judgement judgement =
          search && i == 0 ? judge_choice(tested, reference, result_.reference[1], limits[1])
                           : judge(tested, reference, limits[i]);
      if (i > 0 && severity(judgement) <= severity(report.judgement)) continue;
      report.judgement = judgement;
      report.spec = tested.spec();
      if (limits.size() > 1) report.output = step_.declaration->outputs[i].name;
    }
    report.coverage = 1;
  }

  const Step& step_;
  std::size_t index_;
  Arrays inputs_;
  const Parameters& parameters_;
  const Sides& sides_;
  const Observer& observer_;
  StageTrial result_;
  Precision judged_ = Precision::float32;  ///< The lower of the two sides' precisions.
  bool failed_ = false;
};

}  // namespace

const BackendInfo& Side::info() {
  if (!backend_) backend_ = open_(name_);
  return backend_->info();
}

Precision Side::precision_for(const Step& step, const Arrays& inputs) {
  return working_precision(*step.declaration, inputs.at("input").spec(), info().precision);
}

HostResult Side::run(const Step& step, const Arrays& inputs, const Parameters& parameters,
                     Precision precision, const Monitor& monitor) {
  const Call call = make_call(*step.declaration, specs_of(inputs), parameters, precision);
  info();
  try {
    return run_on(*backend_, call, inputs, monitor);
  } catch (...) {
    backend_.reset();
    throw;
  }
}

StageTrial try_stage(const Step& step, std::size_t index, Arrays inputs,
                     const Parameters& parameters, const Sides& sides, const Observer& observer) {
  return Trial(step, index, std::move(inputs), parameters, sides, observer).conclude();
}

}  // namespace lockstep
