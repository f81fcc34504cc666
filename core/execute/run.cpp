#include "core/execute/run.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/stage/solver.hpp"
#include "core/stages/run_call.hpp"

namespace lockstep {
namespace {

InputSpecs specs_of(const Handles& arrays) {
  InputSpecs specs;
  for (const auto& [port, handle] : arrays) specs[port] = handle->spec;
  return specs;
}

class Runner {
 public:
  Runner(const Plan& plan, Backend& backend, const Observer& observer)
      : plan_(plan), backend_(backend), observer_(observer) {}

  StageRun run(std::size_t index, const Inspector& inspect) {
    const Step& step = plan_.steps[index];
    Handles inputs;
    for (const auto& [port, key] : step.inputs) inputs[port] = handle(index, key);
    const Parameters parameters = step.resolve(
        [&](const std::string& key) { return backend_.get(handle(index, key)).at(0); });
    const Monitor monitor = observer_.begin(index, "on " + backend_.info().name);
    StepResult result = run_step(step, inputs, parameters, backend_, monitor);
    if (inspect) {
      inspect({index, parameters, whole_slab(*step.declaration, specs_of(inputs), parameters),
               inputs, result, backend_},
              monitor);
    }
    auto& [stage, outputs] = result;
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
                    Backend& backend, const Monitor& monitor, const Slab* slab) {
  const InputSpecs specs = specs_of(inputs);
  Call call =
      make_call(*step.declaration, specs, slab ? slab->parameters : parameters,
                working_precision(*step.declaration, specs.at("input"), backend.info().precision));
  if (slab) slab->place(call);
  const CallResult result = run_call(backend, call, inputs, monitor);
  return {account_of(step, slab ? slab->wholes : specs, parameters, call.outputs, result,
                     [&](std::size_t output) { return backend.get(result.outputs.at(output)); }),
          result.outputs};
}

StageRun account_of(const Step& step, const InputSpecs& inputs, const Parameters& parameters,
                    const std::vector<ArraySpec>& outputs, const CallStats& stats,
                    const std::function<std::optional<Array>(std::size_t)>& fetch) {
  StageRun stage{.id = step.name,
                 .kind = step.declaration->name,
                 .seconds = stats.seconds,
                 .warnings = step.warnings(inputs, parameters, stats.counts),
                 .specs = outputs,
                 .compiler = stats.compiler,
                 .counts = stats.counts};
  for (const Fault& fault : stats.faults) stage.warnings.push_back(describe(fault));
  for (std::size_t i = 0; i < step.outputs.size(); ++i) {
    const auto& scalar =
        stage.outputs.emplace_back(outputs[i].rank() == 0 ? fetch(i) : std::nullopt);
    if (scalar && step.outputs.size() > 1 && !is_complex(scalar->spec().dtype))
      stage.scalars.emplace_back(step.declaration->outputs[i].name, scalar->at(0));
  }
  if (step.declaration->solver) stage.residuals = fetch(outputs.size() - 1);
  return stage;
}

void in_stage(const Step& step, const std::string& backend, const std::function<void()>& work) {
  const auto named = [&](const std::exception& error) {
    return fmt::format("stage '{}' on {}: {}", step.name, backend, error.what());
  };
  try {
    work();
  } catch (const StageFailure& error) {
    StageFailure failure(named(error));
    failure.stage = step.name;
    throw std::move(failure);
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
                            const std::function<void(const StageRun&)>& on_stage,
                            const Inspector& inspect) {
  plan.check_backend(backend.info());
  Runner runner(plan, backend, observer);
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    in_stage(plan.steps[index], backend.info().name, [&] {
      const StageRun stage = runner.run(index, inspect);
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
