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
    InputSpecs specs;
    for (const auto& [port, key] : step.inputs)
      specs[port] = (inputs[port] = handle(index, key))->spec;
    const Parameters parameters = step.resolve(
        [&](const std::string& key) { return backend_.get(handle(index, key)).at(0); });
    const Call call = make_call(
        *step.declaration, specs, parameters,
        working_precision(*step.declaration, specs.at("input"), backend_.info().precision));
    const CallResult result =
        backend_.run(call, inputs, observer_.begin(index, "on " + backend_.info().name));

    StageRun stage{step.name,      step.declaration->name,
                   result.seconds, step.warnings(specs, parameters, result.counts),
                   call.outputs,   {},
                   result.compiler};
    for (const Fault& fault : result.faults) stage.warnings.push_back(describe(fault));
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      const std::string& key = step.outputs[i];
      handles_[key] = result.outputs.at(i);
      auto& output = stage.outputs.emplace_back();
      if (std::ranges::count(plan_.targets, key) > 0 || call.outputs[i].rank() == 0) {
        fetched_.emplace(key, output.emplace(backend_.get(handles_[key])));
      }
      if (output && step.outputs.size() > 1 && output->spec().rank() == 0 &&
          !is_complex(output->spec().dtype))
        stage.scalars.emplace_back(step.declaration->outputs[i].name, output->at(0));
    }
    if (step.declaration->solver) stage.residuals = backend_.get(result.outputs.back());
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

std::vector<Array> run_plan(const Plan& plan, Backend& backend, const Observer& observer,
                            const std::function<void(const StageRun&)>& on_stage) {
  plan.check_backend(backend.info());
  Runner runner(plan, backend, observer);
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const auto in_stage = [&](const std::exception& error) {
      return fmt::format("stage '{}' on {}: {}", plan.steps[index].name, backend.info().name,
                         error.what());
    };
    try {
      const StageRun stage = runner.run(index);
      if (on_stage) on_stage(stage);
    } catch (const StageFailure& error) {
      throw StageFailure(in_stage(error));
    } catch (const CodeError& error) {
      throw CodeError(in_stage(error));
    } catch (const InputError& error) {
      throw InputError(in_stage(error));
    } catch (const OutOfMemory& error) {
      throw OutOfMemory(in_stage(error));
    } catch (const Unavailable& error) {
      throw Unavailable(in_stage(error));
    }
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
