#include "core/compare/compare.hpp"

#include <algorithm>

namespace lockstep {
namespace {

/// The values that one side's run of the pipeline has reached, by key.
struct Chain {
  Arrays values;

  /// The first key that the step needs and an earlier failure left without a value.
  [[nodiscard]] std::optional<std::string> missing(const Step& step) const {
    for (const std::string& key : step.needs()) {
      if (!values.contains(key)) return key;
    }
    return std::nullopt;
  }

  [[nodiscard]] Arrays inputs(const Step& step) const {
    Arrays arrays;
    for (const auto& [port, key] : step.inputs) arrays.emplace(port, values.at(key));
    return arrays;
  }

  [[nodiscard]] Parameters parameters(const Step& step) const {
    return step.resolve([&](const std::string& key) { return values.at(key).at(0); });
  }

  void store(const Step& step, const std::vector<Array>& outputs) {
    for (std::size_t i = 0; i < outputs.size(); ++i) values.emplace(step.outputs[i], outputs[i]);
  }
};

class Comparer {
 public:
  Comparer(const Plan& plan, const Sides& sides, const Observer& observer)
      : plan_(plan), sides_(sides), observer_(observer) {}

  StageTrial compare(std::size_t index) {
    const Step& step = plan_.steps[index];
    for (const std::string& key : step.needs()) {
      if (!plan_.sources.contains(key) || tested_.values.contains(key)) continue;
      const Array array =
          plan_.sources.at(key).read(observer_.begin(index, "reading " + key, 0, 0));
      tested_.values.emplace(key, array);
      reference_.values.emplace(key, array);
    }

    StageTrial trial = judge_step(index);
    follow_reference(index, trial);
    // After a failure, later stages are judged on the reference's result.
    tested_.store(step, trial.tested.empty() ? trial.reference : trial.tested);
    for (Chain* chain : {&tested_, &reference_}) {
      std::erase_if(chain->values,
                    [&](const auto& held) { return !plan_.needed_after(index, held.first); });
    }
    return trial;
  }

 private:
  StageTrial judge_step(std::size_t index) {
    const Step& step = plan_.steps[index];
    const auto not_run = [&](const std::string& reason) {
      return StageTrial{.report = {.id = step.name,
                                   .kind = step.declaration->name,
                                   .judgement = {.basis = "none", .reason = reason}}};
    };
    if (const auto key = tested_.missing(step)) return not_run("neither side gave " + *key);
    try {
      return try_stage(step, index, tested_.inputs(step), tested_.parameters(step), sides_,
                       observer_);
    } catch (const InputError& error) {
      return not_run(error.what());
    }
  }

  /// Advances the reference's own chain, and measures the drift from it.
  void follow_reference(std::size_t index, StageTrial& trial) {
    const Step& step = plan_.steps[index];
    if (trial.reference.empty() || reference_.missing(step)) return;
    const bool same_start =
        !trial.narrowed && std::ranges::all_of(step.needs(), [&](const auto& key) {
          return same_bits(tested_.values.at(key), reference_.values.at(key));
        });
    std::vector<Array> own = trial.reference;
    if (!same_start) {
      const Monitor monitor = observer_.begin(index, "measuring drift", 0.8, 1);
      try {
        const Arrays inputs = reference_.inputs(step);
        own = sides_.reference
                  .run(step, inputs, reference_.parameters(step),
                       sides_.reference.precision_for(step, inputs), monitor)
                  .outputs;
      } catch (const Cancelled&) {
        throw;
      } catch (const std::exception& error) {  // Drift never decides a verdict.
        trial.report.warnings.push_back("drift is not measured from here on: " + message_of(error));
        return;
      }
    }
    reference_.store(step, own);
    if (!trial.tested.empty()) trial.report.drift = judge(trial.tested[0], own[0], {}).relative_l2;
  }

  const Plan& plan_;
  const Sides& sides_;
  const Observer& observer_;
  Chain tested_;
  Chain reference_;
};

}  // namespace

Report compare_plan(const Plan& plan, const CompareOptions& options, const Observer& observer,
                    const std::function<void(const StageTrial&)>& on_stage) {
  Side tested(options.backend, options.open);
  Side reference(options.reference, options.open);
  Side cpu("cpu", options.open);
  Report report;
  plan.check_backend(report.backend = tested.info());
  plan.check_backend(report.reference = reference.info());

  const bool cpu_reference = options.reference == "cpu" || options.reference == "cpu64";
  const Sides sides{tested, reference, cpu_reference ? reference : cpu, options.require_identical};
  Comparer comparer(plan, sides, observer);
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const StageTrial trial = comparer.compare(index);
    report.stages.push_back(trial.report);
    if (on_stage) on_stage(trial);
  }
  return report;
}

}  // namespace lockstep
