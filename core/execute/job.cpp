#include "core/execute/job.hpp"

#include <algorithm>

#include "core/array/piece.hpp"
#include "core/base/parallel.hpp"

namespace lockstep::execute {

Job::Job(Plan planned, Precision precision) : plan(std::move(planned)), precision_(precision) {
  derive_all();
}

void Job::learn(const std::string& key, double number) {
  numbers_[key] = number;
  derive_all();
}

void Job::settle(const Step& step, ParameterValues values) {
  settled_[step.name] = std::move(values);
}

Parameters Job::parameters(const Step& step) const {
  const bool known = std::ranges::all_of(
      step.references, [&](const auto& reference) { return numbers_.contains(reference.second); });
  Parameters all = known ? step.resolve([&](const std::string& key) { return numbers_.at(key); })
                         : step.parameters;
  if (const auto settled = settled_.find(step.name); settled != settled_.end()) {
    for (const auto& [name, value] : settled->second) all.values[name] = value;
  }
  return all;
}

Precision Job::precision_of(const Step& step) const {
  return working_precision(*step.declaration, plan.specs.at(step.inputs.at("input")), precision_);
}

Derivation Job::derive(const Step& step) const {
  return derive_in(precision_of(step), *step.declaration, plan.inputs_of(step), parameters(step));
}

DType Job::working_type(const Step& step, const std::string& port) const {
  const DType own = plan.specs.at(step.inputs.at(port)).dtype;
  return step.declaration->converts(port) ? in_precision(own, storage_of(precision_of(step))) : own;
}

void Job::derive_all() {
  for (const Step& step : plan.steps) {
    try {
      const Derivation derived = derive(step);
      for (std::size_t i = 0; i < step.outputs.size(); ++i)
        plan.specs[step.outputs[i]] = derived.outputs[i];
    } catch (InputError& error) {
      error.locate(step.name, "stage '" + step.name + "'");
      throw;
    }
  }
}

SlabPlan Job::trace(const std::string& key, const Box& box,
                    const std::function<bool(const SlabStep&, const SlabPlan&)>& takes) const {
  return lockstep::trace(
      plan, key, box, [&](std::size_t index, const Box& wanted, const SlabPlan& below) {
        const Step& step = plan.steps[index];
        const SlabStep part{
            index, slab_for(*step.declaration, plan.inputs_of(step), parameters(step), wanted)};
        return takes(part, below) ? std::optional(part.slab) : std::nullopt;
      });
}

SlabPlan whole_slab_plan(const Job& job) {
  const Plan& plan = job.plan;
  SlabPlan slab_plan{plan.targets.empty() ? plan.steps.back().outputs.front()
                                          : plan.targets.front()};
  slab_plan.box = whole_box(plan.specs.at(slab_plan.key));
  for (const std::string& key : plan.used_sources())
    slab_plan.reads[key] = whole_box(plan.specs.at(key));
  for (const Step& step : plan.steps) {
    slab_plan.steps.push_back(
        {slab_plan.steps.size(),
         whole_slab(*step.declaration, plan.inputs_of(step), job.parameters(step))});
  }
  return slab_plan;
}

}  // namespace lockstep::execute
