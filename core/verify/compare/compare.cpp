#include "core/verify/compare/compare.hpp"

#include <algorithm>
#include <cmath>

#include "core/array/chunks.hpp"
#include "core/verify/compare/reference.hpp"

namespace lockstep {

namespace {

Array rounded_to(DType integer, const Array& array) {
  if (array.spec().dtype == integer) return array;
  Array result(array.spec().as(integer));
  with_type(integer, [&]<class T>(T) {
    const auto out = result.writable<T>();
    for_each_chunk(array.size(), [&](Range run) {
      const Chunk values(array, run);
      for (Index i = 0; i < run.size(); ++i) {
        using Limits = std::numeric_limits<T>;
        const long double whole = std::nearbyint(values[i]);
        out[run.from + i] =
            static_cast<T>(std::fmin(std::fmax(whole, Limits::lowest()), Limits::max()));
      }
    });
  });
  return result;
}

/// The reference's result, to carry on from. A user's code is given the types that it was planned
/// with.
std::vector<Array> in_place_of_tested(const Step& step, const StageTrial& trial) {
  std::vector<Array> outputs = trial.phase ? trial.carried : trial.expected.outputs;
  if (outputs.empty()) return outputs;
  StageCase whole = trial.work;
  whole.stage = step.declaration;
  std::erase_if(whole.inputs,
                [&](const auto& input) { return !step.inputs.contains(input.first); });
  const std::vector<ArraySpec> specs = whole.call_on(Precision::float32).outputs;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = is_integer(specs[i].dtype) ? rounded_to(specs[i].dtype, outputs[i])
                                            : convert(outputs[i], specs[i].dtype);
  }
  return outputs;
}

}  // namespace

Comparer::Comparer(const Plan& plan, const CompareOptions& options, const Observer& observer,
                   Drift drift)
    : CheckLoop(plan, options, observer), drift_(drift), reference_({}, room_for_values(options)) {
  plan.check_backend(report_.reference = sides().reference.info(), false);
}

void Comparer::on_input(const std::string& key, std::size_t /*index*/) {
  if (drift_ == Drift::everywhere) reference_.arrays[key] = values_.arrays.at(key);
}

std::optional<StageReport> Comparer::obstacle_to(const Step& step) try {
  if (const auto key = values_.missing(step)) return not_judged("neither side gave " + *key);
  std::ignore = values_.parameters(step);
  return std::nullopt;
} catch (const InputError& error) {
  return not_judged(error.what());
}

StageTrial Comparer::judge(const Step& step, std::size_t index, const StepPart& part,
                           StageCase work, const Observer& observer) {
  StageTrial trial;
  try {
    trial = try_stage(step, index, std::move(work), sides(), observer);
  } catch (const CodeError&) {
    throw;
  } catch (const InputError& error) {
    return {not_judged(error.what())};
  }
  if (drift_ == Drift::after_a_divergence && is_divergence(trial.report.judgement.verdict)) {
    // So far the sides agreed, so the reference's own chain starts from what both were given.
    drift_ = Drift::everywhere;
    reference_.arrays = values_.arrays;
  }
  if (drift_ == Drift::everywhere)
    follow_reference(step, part, trial, observer.begin(index, "measuring drift", 0.8, 1));
  // Poison in a result would be blamed on the stages that it reaches, so it goes no further.
  const bool spoilt = trial.tested.empty() || trial.report.unsteady || trial.phase;
  values_.store(step, trial.work.slab, spoilt ? in_place_of_tested(step, trial) : trial.tested);
  return trial;
}

void Comparer::skip(const Step& step, const StepPart& part, const StageCase& work,
                    bool reference_failed, const Monitor& monitor) try {
  const HostResult result = reference_failed ? sides().tested.run(work, std::nullopt, monitor)
                                             : run_reference(work, sides(), monitor);
  StageTrial trial;
  trial.work = work;
  trial.expected.outputs = {work.trimmed(result.outputs.front())};
  values_.store(step, work.slab, trial.expected.outputs);
  if (drift_ == Drift::everywhere && !reference_failed)
    follow_reference(step, part, trial, monitor.quiet());
} catch (const StageFailure&) {
  return;  // The later steps say that they have no input.
}

void Comparer::conclude(const Step& /*step*/, std::size_t index, const SlabCut& /*cut*/,
                        StageTrial& trial) {
  if (!trial.drift_warning.empty()) trial.report.warnings.push_back(trial.drift_warning);
  reference_.forget(plan_, index);
}

/// Advances the reference's own chain, and measures the drift from it.
void Comparer::follow_reference(const Step& step, const StepPart& part, StageTrial& trial,
                                const Monitor& monitor) {
  if (trial.phase || trial.expected.outputs.empty() || reference_.missing(step)) return;
  std::vector<Array> own = trial.expected.outputs;
  std::optional<Slab> slab;
  try {
    StageCase work = reference_.case_of(step, part, monitor);
    slab = work.slab;
    const bool same_start = !trial.narrowed &&
                            work.parameters.values == trial.work.parameters.values &&
                            std::ranges::all_of(work.inputs, [&](const auto& input) {
                              return same_bits(input.second, trial.work.inputs.at(input.first));
                            });
    if (!same_start) {
      const bool own_code = work.stage->reference_spec &&
                            reference_for(*work.stage, sides()) != ReferenceKind::built_in;
      for (auto& [port, array] : work.inputs) {
        const DType taken = trial.work.inputs.at(port).spec().dtype;
        if (own_code) array = is_integer(taken) ? rounded_to(taken, array) : convert(array, taken);
      }
      std::ranges::transform(run_reference(work, sides(), monitor.quiet()).outputs, own.begin(),
                             std::bind_front(&StageCase::trimmed, &work));
      if (!slab) trial.unaffected = own[0];
    }
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {  // Drift never decides a verdict.
    trial.drift_warning = "drift is not measured from here on: " + message_of(error);
    return;
  }
  reference_.store(step, slab, own);
  if (!trial.tested.empty())
    trial.report.drift = lockstep::judge(trial.tested[0], own[0], {}).relative_l2;
}

Reports for_each_backend(const Names& backends,
                         const std::function<Report(const std::string&)>& check) {
  Reports reports;
  Names reasons;
  std::optional<Report> blank;
  for (const std::string& backend : backends) {
    try {
      blank = reports.emplace_back(check(backend));
    } catch (const Unavailable& error) {
      if (backends.size() == 1) throw;
      reports.push_back({.backend = {backend}, .unavailable = error.what()});
      reasons.emplace_back(error.what());
    }
  }
  if (!blank) throw Unavailable(join(reasons, "\n"));
  for (Report& report : reports) {
    if (report.unavailable.empty()) continue;
    report.reference = blank->reference;
    report.wording = blank->wording;
    for (const StageReport& stage : blank->stages) {
      StageReport& unjudged = report.stages.emplace_back();
      unjudged.id = stage.id;
      unjudged.kind = stage.kind;
      unjudged.judgement = {.basis = "none", .reason = report.unavailable};
    }
  }
  return reports;
}

Report compare_plan(const Plan& plan, const CompareOptions& options, const Observer& observer,
                    const TrialCallback& on_stage) {
  // The reference's second chain takes as long as its first, which matters only on large arrays.
  constexpr Index large = Index{1} << 25;
  const bool spare = !options.all_drift && std::ranges::any_of(plan.specs, [](const auto& array) {
    return array.second.size() >= large;
  });
  Report report =
      Comparer(plan, options, observer, spare ? Drift::after_a_divergence : Drift::everywhere)
          .run(on_stage);
  if (report.first_divergence()) return report;
  const bool own_code = std::ranges::any_of(
      plan.steps, [](const Step& step) { return step.declaration->reference_spec.has_value(); });
  report.notes.push_back(
      fmt::format("Not tried: other data, other sizes, more than {}{}{}",
                  counted(options.repeats, "run"), spare ? ", drift (--drift)" : "",
                  own_code ? " and compute-sanitizer. `lockstep diagnose` goes on looking."
                           : " and compute-sanitizer."));
  return report;
}

}  // namespace lockstep
