#include "core/execute/job.hpp"

#include <algorithm>

#include "core/array/piece.hpp"
#include "core/base/parallel.hpp"

namespace lockstep::stream {

Job::Job(Plan planned, Precision precision) : plan(std::move(planned)), precision_(precision) {
  derive_all();
}

void Job::learn(const std::string& key, double number) {
  numbers_[key] = number;
  derive_all();
}

Parameters Job::parameters(const Step& step) const {
  const bool known = std::ranges::all_of(
      step.references, [&](const auto& reference) { return numbers_.contains(reference.second); });
  if (!known) return step.parameters;
  return step.resolve([&](const std::string& key) { return numbers_.at(key); });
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
    } catch (const InputError& error) {
      throw InputError("stage '" + step.name + "': " + error.what());
    }
  }
}

bool SlabPlan::needs(const Plan& plan, std::size_t leg, const std::string& wanted) const {
  return wanted == key ||
         std::ranges::any_of(std::span(legs).subspan(leg + 1), [&](const SlabStep& later) {
           return std::ranges::count(plan.steps[later.step].needs(), wanted) > 0;
         });
}

SlabPlan trace(const Job& job, const std::string& key, const Box& box,
               const std::function<bool(const SlabStep&, const SlabPlan&)>& takes) {
  SlabPlan route{key, box, {{key, box}}};
  for (std::size_t index = job.plan.steps.size(); index-- > 0;) {
    const Step& step = job.plan.steps[index];
    const auto wanted = route.reads.find(step.outputs.front());
    if (wanted == route.reads.end()) continue;
    SlabStep leg{index, slab_for(*step.declaration, job.plan.inputs_of(step), job.parameters(step),
                                 wanted->second)};
    if (!takes(leg, route)) continue;
    route.reads.erase(wanted);
    for (const auto& [port, from] : step.inputs) {
      const Box& part = leg.slab.inputs.at(port);
      Box& read = route.reads.emplace(from, part).first->second;
      read = hull(read, part);
    }
    route.legs.insert(route.legs.begin(), std::move(leg));
  }
  return route;
}

SlabPlan whole_route(const Job& job) {
  const Plan& plan = job.plan;
  SlabPlan route{plan.targets.empty() ? plan.steps.back().outputs.front() : plan.targets.front()};
  route.box = whole_box(plan.specs.at(route.key));
  for (const std::string& key : plan.used_sources())
    route.reads[key] = whole_box(plan.specs.at(key));
  for (const Step& step : plan.steps) {
    route.legs.push_back({route.legs.size(), whole_slab(*step.declaration, plan.inputs_of(step),
                                                        job.parameters(step))});
  }
  return route;
}

namespace {

/// What the CPU takes for a leg beside its inputs and outputs, which are `touched` bytes.
Index cpu_scratch(const Job& job, const SlabStep& leg, Index touched) {
  const Step& step = job.plan.steps[leg.step];
  const StageDeclaration& stage = *step.declaration;
  InputSpecs specs;
  for (const auto& [port, spec] : leg.slab.wholes)
    specs[port] = crop(spec, leg.slab.inputs.at(port));
  const Derivation derived = stage.derive(specs, leg.slab.parameters);
  const auto [shared, per_thread, most_threads] = derived.scratch;
  Index bytes = shared + per_thread * std::min(most_threads, thread_count());
  if (stage.solver) {
    // A step holds the moving state twice, as it was and as it becomes, and works on copies of
    // both.
    const std::vector<ArraySpec> state = stage.solver->state(specs, leg.slab.parameters);
    for (std::size_t i = 0; i < state.size(); ++i)
      bytes += state[i].as(in_precision(state[i].dtype, DType::float32)).bytes() *
               (i < stage.solver->moving.size() ? 4 : 2);
  }
  const bool in_float64 = job.precision_of(step) != Precision::float32;
  const DType given = specs.at("input").dtype;
  if (is_wide_integer(given) && derived.integers != Integers::rounded)
    return 2 * bytes + 6 * touched;
  return bytes * (in_float64 ? 2 : 1) + touched;
}

}  // namespace

Index overhead_of(const Job& job, bool checked) {
  constexpr Index reference_copies = 6;  // In float64, with its nudged runs and its limits.
  const Plan& plan = job.plan;
  Index unpacking = 0;
  for (const std::string& key : plan.used_sources())
    unpacking = std::max(unpacking, plan.sources.at(key).buffer);
  Index reference = 0;
  for (std::size_t index = 0; checked && index < plan.steps.size(); ++index) {
    const std::string& key = plan.steps[index].outputs.front();
    const auto part_need = [&](const Box& box) {
      return estimate_memory(job, trace(job, key, box,
                                        [&](const SlabStep& leg, const SlabPlan&) {
                                          return leg.step == index;
                                        }))
          .on_cpu;
    };
    const Box whole = whole_box(plan.specs.at(key));
    Index least = part_need(whole);
    for (std::size_t axis = 0; axis < whole.size(); ++axis) {
      Box part = whole;
      part[axis] = {whole[axis].to / 2, whole[axis].to / 2 + 1};
      least = std::min(least, part_need(part));
    }
    reference = std::max(reference, reference_copies * least);
  }
  return unpacking + reference;
}

MemoryEstimate estimate_memory(const Job& job, const SlabPlan& route) {
  constexpr Index solver_copies = 5;  // Its state, the next one, and what a step works in.
  const Plan& plan = job.plan;
  const auto bytes = [&](const std::string& key, const Box& box, std::optional<DType> type = {}) {
    Index count = size_of(type.value_or(plan.specs.at(key).dtype));
    for (const Range& range : box) count *= range.size();
    return count;
  };
  std::map<std::string, Box> held = route.reads;
  const auto all_held = [&] {
    Index sum = 0;
    for (const auto& [key, box] : held) sum += bytes(key, box);
    return sum;
  };
  MemoryEstimate need{all_held() + bytes(route.key, route.box), all_held(), all_held(), all_held()};
  for (std::size_t i = 0; i < route.legs.size(); ++i) {
    const Step& step = plan.steps[route.legs[i].step];
    const Slab& slab = route.legs[i].slab;
    Index copies = 0;
    Index touched = 0;
    for (const auto& [port, key] : step.inputs) {
      const Box& part = slab.inputs.at(port);
      const DType type = job.working_type(step, port);
      if (part != held.at(key)) copies += bytes(key, part);
      if (type != plan.specs.at(key).dtype) copies += bytes(key, part, type);
      touched += bytes(key, part, type);
    }
    for (const std::string& key : step.outputs) {
      held[key] = key == step.outputs.front() ? slab.made : whole_box(plan.specs.at(key));
      touched += bytes(key, held[key]);
      if (key != route.key && std::ranges::count(plan.targets, key) > 0)
        need.moved += bytes(key, held[key]);
    }
    need.arrays = std::max(need.arrays, all_held());
    need.working =
        std::max(need.working,
                 all_held() + copies + touched * (step.declaration->solver ? solver_copies : 1));
    need.on_cpu =
        std::max(need.on_cpu, all_held() + copies + cpu_scratch(job, route.legs[i], touched));
    std::erase_if(held, [&](const auto& entry) {
      return !route.needs(plan, i, entry.first) &&
             std::ranges::count(plan.targets, entry.first) == 0;
    });
  }
  return need;
}

}  // namespace lockstep::stream
