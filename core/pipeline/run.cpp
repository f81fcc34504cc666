#include "core/pipeline/run.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/stage/solver.hpp"

namespace lockstep {
namespace {

class Runner {
 public:
  Runner(const Plan& plan, Backend& backend, const Observer& observer)
      : plan_(plan), backend_(backend), observer_(observer) {}

  StageRun run(std::size_t index) {
    const Step& step = plan_.steps[index];
    Handles inputs;
    for (const auto& [port, key] : step.inputs) inputs[port] = handle(index, key);
    const Parameters parameters = step.resolve(
        [&](const std::string& key) { return backend_.get(handle(index, key)).at(0); });
    auto [stage, outputs] = run_step(step, inputs, parameters, backend_,
                                     observer_.begin(index, "on " + backend_.info().name));
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      const std::string& key = step.outputs[i];
      handles_[key] = outputs.at(i);
      if (std::ranges::count(plan_.targets, key) == 0) continue;
      std::optional<Array>& output = stage.outputs[i];
      fetched_.emplace(key, output ? *output : output.emplace(backend_.get(outputs[i])));
    }
    std::erase_if(handles_,
                  [&](const auto& held) { return !plan_.needed_after(index, held.first); });
    return stage;
  }

  [[nodiscard]] Array target(const std::string& key) const {
    if (fetched_.contains(key)) return fetched_.at(key);
    return plan_.sources.at(key).read({observer_.stop, {}});
  }

 private:
  Handle handle(std::size_t index, const std::string& key) {
    Handle& held = handles_[key];
    if (!held) {
      held =
          backend_.put(plan_.sources.at(key).read(observer_.begin(index, "reading " + key, 0, 0)));
    }
    return held;
  }

  const Plan& plan_;
  Backend& backend_;
  const Observer& observer_;
  Handles handles_;
  Arrays fetched_;
};

}  // namespace

StepResult run_step(const Step& step, const Handles& inputs, const Parameters& parameters,
                    Backend& backend, const Monitor& monitor, const std::optional<Region>& region) {
  InputSpecs specs;
  for (const auto& [port, handle] : inputs) specs[port] = handle->spec;
  Call call =
      make_call(*step.declaration, specs, parameters,
                working_precision(*step.declaration, specs.at("input"), backend.info().precision));
  if (region) call.region = *region;
  const CallResult result = backend.run(call, inputs, monitor);

  StageRun stage{step.name,      step.declaration->name,
                 result.seconds, step.warnings(specs, parameters, result.counts),
                 call.outputs,   {},
                 result.compiler};
  for (const Fault& fault : result.faults) stage.warnings.push_back(describe(fault));
  for (std::size_t i = 0; i < step.outputs.size(); ++i) {
    auto& output = stage.outputs.emplace_back();
    if (call.outputs[i].rank() > 0) continue;
    const Array& scalar = output.emplace(backend.get(result.outputs.at(i)));
    if (step.outputs.size() > 1 && !is_complex(scalar.spec().dtype))
      stage.scalars.emplace_back(step.declaration->outputs[i].name, scalar.at(0));
  }
  if (step.declaration->solver) stage.residuals = backend.get(result.outputs.back());
  return {stage, result.outputs};
}

void in_stage(const Step& step, const std::string& backend, const std::function<void()>& work) {
  const auto named = [&](const std::exception& error) {
    return fmt::format("stage '{}' on {}: {}", step.name, backend, error.what());
  };
  try {
    work();
  } catch (const StageFailure& error) {
    throw StageFailure(named(error));
  } catch (const CodeError& error) {
    throw CodeError(named(error));
  } catch (const InputError& error) {
    throw InputError(named(error));
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(named(error));
  } catch (const Unavailable& error) {
    throw Unavailable(named(error));
  }
}

std::vector<Array> run_plan(const Plan& plan, Backend& backend, const Observer& observer,
                            const std::function<void(const StageRun&)>& on_stage) {
  plan.check_backend(backend.info());
  Runner runner(plan, backend, observer);
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    in_stage(plan.steps[index], backend.info().name, [&] {
      const StageRun stage = runner.run(index);
      if (on_stage) on_stage(stage);
    });
  }
  std::vector<Array> targets;
  targets.reserve(plan.targets.size());
  for (const std::string& key : plan.targets) targets.push_back(runner.target(key));
  return targets;
}

std::string StageRun::summary() const {
  const std::optional<double> first = value();
  if (first && scalars.size() < 2) return fmt::format("{:.7g}", *first);
  Names parts;
  if (!first) parts.push_back(describe(specs.front()));
  for (const auto& [name, number] : scalars)
    parts.push_back(fmt::format("{} {:.7g}", name, number));
  if (residuals) parts.push_back(describe_residuals(*residuals));
  return join(parts);
}

std::string run_text(const BackendInfo& backend, const std::vector<StageRun>& stages) {
  std::vector<Names> rows;
  rows.reserve(stages.size());
  for (const StageRun& stage : stages)
    rows.push_back({stage.id, format_seconds(stage.seconds), stage.summary()});
  return describe(backend) + "\n" + format_table(rows, "  ");
}

}  // namespace lockstep
