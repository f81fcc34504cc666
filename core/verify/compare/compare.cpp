#include "core/verify/compare/compare.hpp"

#include <algorithm>
#include <cmath>

#include "core/array/chunks.hpp"
#include "core/verify/compare/reference.hpp"

namespace lockstep {

std::optional<std::string> Chain::missing(const Step& step) const {
  for (const std::string& key : step.needs()) {
    if (!values.contains(key)) return key;
  }
  return std::nullopt;
}

Arrays Chain::inputs(const Step& step) const {
  Arrays arrays;
  for (const auto& [port, key] : step.inputs) arrays.emplace(port, values.at(key));
  return arrays;
}

Parameters Chain::parameters(const Step& step) const {
  return step.resolve([&](const std::string& key) { return values.at(key).at(0); });
}

void Chain::store(const Step& step, const std::vector<Array>& outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) values.emplace(step.outputs[i], outputs[i]);
}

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

Panel::Panel(const CompareOptions& options)
    : tested_(options.backend, options.open),
      reference_(options.reference, options.open),
      cpu_("cpu", options.open),
      sides{tested_,
            reference_,
            options.reference == "cpu" || options.reference == "cpu64" ? reference_ : cpu_,
            options.require_identical,
            options.repeats,
            {},
            options.follow_solvers} {}

Comparer::Comparer(const Plan& plan, const CompareOptions& options, const Observer& observer)
    : plan_(plan), observer_(observer), panel_(options), illustrations_(options.illustrations) {
  plan.check_backend(report_.backend = sides().tested.info());
  plan.check_backend(report_.reference = sides().reference.info(), false);
}

StageTrial Comparer::next(bool measure_drift) {
  const std::size_t index = report_.stages.size();
  const Step& step = plan_.steps.at(index);
  for (const std::string& key : step.needs()) {
    if (!plan_.sources.contains(key) || tested_.values.contains(key)) continue;
    const Array array = plan_.sources.at(key).read(observer_.begin(index, "reading " + key, 0, 0));
    tested_.values.emplace(key, array);
    reference_.values.emplace(key, array);
  }

  StageTrial trial = judge_step(index);
  illustrate(trial, illustrations_, {observer_.stop});
  if (measure_drift) follow_reference(index, trial);
  // Poison in a result would be blamed on the stages that it reaches, so it goes no further.
  const bool spoilt = trial.tested.empty() || trial.report.unsteady || trial.phase;
  tested_.store(step, spoilt ? in_place_of_tested(step, trial) : trial.tested);
  for (Chain* chain : {&tested_, &reference_}) {
    std::erase_if(chain->values,
                  [&](const auto& held) { return !plan_.needed_after(index, held.first); });
  }
  report_.stages.push_back(trial.report);
  return trial;
}

StageTrial Comparer::judge_step(std::size_t index) {
  const Step& step = plan_.steps[index];
  const auto not_run = [&](const std::string& reason) {
    return StageTrial{.report = {.id = step.name,
                                 .kind = step.declaration->name,
                                 .judgement = {.basis = "none", .reason = reason}}};
  };
  if (const auto key = tested_.missing(step)) return not_run("neither side gave " + *key);
  try {
    return try_stage(step, index, tested_.inputs(step), tested_.parameters(step), sides(),
                     observer_);
  } catch (const CodeError&) {
    throw;
  } catch (const InputError& error) {
    return not_run(error.what());
  }
}

/// Advances the reference's own chain, and measures the drift from it.
void Comparer::follow_reference(std::size_t index, StageTrial& trial) {
  const Step& step = plan_.steps[index];
  if (trial.phase || trial.expected.outputs.empty() || reference_.missing(step)) return;
  const bool same_start =
      !trial.narrowed && std::ranges::all_of(step.needs(), [&](const auto& key) {
        return same_bits(tested_.values.at(key), reference_.values.at(key));
      });
  std::vector<Array> own = trial.expected.outputs;
  if (!same_start) {
    const Monitor monitor = observer_.begin(index, "measuring drift", 0.8, 1);
    try {
      StageCase work{step.declaration, reference_.inputs(step), reference_.parameters(step)};
      const bool own_code =
          work.stage->reference_spec && reference_for(*work.stage, sides()) != Against::built_in;
      for (auto& [port, array] : work.inputs) {
        const DType taken = trial.work.inputs.at(port).spec().dtype;
        if (own_code) array = is_integer(taken) ? rounded_to(taken, array) : convert(array, taken);
      }
      std::ranges::copy(run_reference(work, sides(), monitor.quiet()).outputs, own.begin());
    } catch (const Cancelled&) {
      throw;
    } catch (const std::exception& error) {  // Drift never decides a verdict.
      trial.report.warnings.push_back("drift is not measured from here on: " + message_of(error));
      return;
    }
  }
  reference_.store(step, own);
  if (trial.tested.empty()) return;
  trial.report.drift = judge(trial.tested[0], own[0], {}).relative_l2;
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
                    const std::function<void(const StageTrial&)>& on_stage) {
  Comparer comparer(plan, options, observer);
  while (!comparer.finished()) {
    const StageTrial trial = comparer.next(true);
    if (on_stage) on_stage(trial);
  }
  return comparer.report();
}

}  // namespace lockstep
