#include "core/stream/job.hpp"

#include <algorithm>

#include "core/array/piece.hpp"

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

bool Route::needs(const Plan& plan, std::size_t leg, const std::string& wanted) const {
  return wanted == key ||
         std::ranges::any_of(std::span(legs).subspan(leg + 1), [&](const Leg& later) {
           return std::ranges::count(plan.steps[later.step].needs(), wanted) > 0;
         });
}

Route trace(const Job& job, const std::string& key, const Box& box,
            const std::function<bool(const Leg&, const Route&)>& takes) {
  Route route{key, box, {{key, box}}};
  for (std::size_t index = job.plan.steps.size(); index-- > 0;) {
    const Step& step = job.plan.steps[index];
    const auto wanted = route.reads.find(step.outputs.front());
    if (wanted == route.reads.end()) continue;
    Leg leg{index, slab_for(*step.declaration, job.plan.inputs_of(step), job.parameters(step),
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

Route whole_route(const Job& job) {
  const Plan& plan = job.plan;
  Route route{plan.targets.empty() ? plan.steps.back().outputs.front() : plan.targets.front()};
  route.box = whole_box(plan.specs.at(route.key));
  for (const std::string& key : plan.used_sources())
    route.reads[key] = whole_box(plan.specs.at(key));
  for (const Step& step : plan.steps) {
    route.legs.push_back({route.legs.size(), whole_slab(*step.declaration, plan.inputs_of(step),
                                                        job.parameters(step))});
  }
  return route;
}

Need need_of(const Job& job, const Route& route) {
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
  Need need{all_held() + bytes(route.key, route.box), all_held(), all_held()};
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
    std::erase_if(held, [&](const auto& entry) {
      return !route.needs(plan, i, entry.first) &&
             std::ranges::count(plan.targets, entry.first) == 0;
    });
  }
  return need;
}

}  // namespace lockstep::stream
