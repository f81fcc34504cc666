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

/// Runs one step on inputs that are the slab's, and returns its outputs.
std::vector<Handle> run_step(const Step& step, const SlabStep& part, const Handles& inputs,
                             Backend& backend, const SlabHooks& hooks) {
  const StageDeclaration& stage = *step.declaration;
  const InputSpecs specs = specs_of(inputs);
  const Parameters parameters = hooks.parameters(part.step);
  const Slab slab = part.slab.is_empty() ? whole_slab(stage, specs, parameters) : part.slab;
  const Monitor monitor = hooks.monitor(part.step);
  Call call = make_call(stage, specs, slab.parameters,
                        working_precision(stage, specs.at("input"), backend.info().precision));
  if (!part.slab.is_empty()) slab.place(call);
  const CallResult result = run_call(backend, call, inputs, monitor);
  const StageRun run =
      account_of(step, slab.wholes, parameters, call.outputs, result,
                 [&](std::size_t output) { return backend.get(result.outputs.at(output)); });
  hooks.on_step({part.step, parameters, slab, inputs, result.outputs, run, backend}, monitor);
  return result.outputs;
}

}  // namespace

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

void in_stage(const Step& step, const std::string& backend, const std::function<void()>& work) try {
  work();
} catch (Error& error) {
  error.locate(step.name, fmt::format("stage '{}' on {}", step.name, backend));
  throw;
}

void run_slab(const Plan& plan, const SlabPlan& slab_plan, Backend& backend,
              const SlabHooks& hooks) {
  std::map<std::string, BackendPiece> held;
  for (std::size_t position = 0; position < slab_plan.steps.size(); ++position) {
    const SlabStep& part = slab_plan.steps[position];
    const Step& step = plan.steps[part.step];
    const bool cut = !part.slab.is_empty();
    in_stage(step, backend.info().name, [&] {
      Handles inputs;
      for (const auto& [port, key] : step.inputs) {
        if (!held.contains(key)) held[key] = hooks.read(key, part.step);
        const auto& [handle, box] = held.at(key);
        inputs[port] = cut_out(backend, handle, box, cut ? part.slab.inputs.at(port) : box);
      }
      const std::vector<Handle> outputs = run_step(step, part, inputs, backend, hooks);
      for (std::size_t i = 0; i < outputs.size(); ++i)
        held[step.outputs[i]] = {outputs[i],
                                 cut && i == 0 ? part.slab.made : whole_box(outputs[i]->spec)};
    });
    std::erase_if(held,
                  [&](const auto& one) { return !slab_plan.needs(plan, position, one.first); });
  }
}

void run_whole(const Plan& plan, Backend& backend, const Observer& observer,
               const std::function<Handle(const std::string& key, std::size_t step)>& read,
               const Inspector& on_step) {
  Arrays scalars;  // They may become parameters.
  const auto read_whole = [&](const std::string& key, std::size_t step) {
    const Handle handle = read(key, step);
    return BackendPiece{handle, whole_box(handle->spec)};
  };
  const auto parameters = [&](std::size_t step) {
    return plan.steps[step].resolve([&](const std::string& key) {
      return (scalars.contains(key) ? scalars.at(key) : plan.sources.at(key).read({observer.stop}))
          .at(0);
    });
  };
  const auto monitor = [&](std::size_t step) {
    return observer.begin(step, "on " + backend.info().name);
  };
  const auto after_step = [&](const StepEvent& event, const Monitor& own) {
    const Names& keys = plan.steps[event.step].outputs;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (const std::optional<Array>& scalar = event.run.outputs[i]) {
        scalars[keys[i]] = *scalar;
      } else if (event.outputs[i]->spec.size() == 1) {
        scalars[keys[i]] = backend.get(event.outputs[i]);
      }
    }
    on_step(event, own);
  };
  SlabPlan whole;
  for (std::size_t step = 0; step < plan.steps.size(); ++step) whole.steps.push_back({step, {}});
  run_slab(plan, whole, backend, {read_whole, parameters, monitor, after_step});
}

std::vector<Array> run_plan(const Plan& plan, Backend& backend, const Observer& observer,
                            const std::function<void(const StageRun&)>& on_stage,
                            const Inspector& inspect) {
  plan.check_backend(backend.info());
  Arrays fetched;
  const auto read = [&](const std::string& key, std::size_t step) {
    return backend.put(plan.sources.at(key).read(observer.begin(step, "reading " + key, 0, 0)));
  };
  run_whole(plan, backend, observer, read, [&](const StepEvent& event, const Monitor& own) {
    if (inspect) inspect(event, own);
    const Names& keys = plan.steps[event.step].outputs;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (std::ranges::count(plan.targets, keys[i]) > 0)
        fetched[keys[i]] = backend.get(event.outputs[i]);
    }
    if (on_stage) on_stage(event.run);
  });
  std::vector<Array> targets;
  targets.reserve(plan.targets.size());
  for (const std::string& key : plan.targets)
    targets.push_back(fetched.contains(key) ? fetched.at(key)
                                            : plan.sources.at(key).read({observer.stop}));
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

}  // namespace lockstep
