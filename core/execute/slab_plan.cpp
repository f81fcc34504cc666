#include "core/execute/slab_plan.hpp"

#include <algorithm>
#include <span>

#include "core/array/piece.hpp"

namespace lockstep {

bool SlabPlan::needs(const Plan& plan, std::size_t position, const std::string& wanted) const {
  return wanted == key ||
         std::ranges::any_of(std::span(steps).subspan(position + 1), [&](const SlabStep& later) {
           return std::ranges::count(plan.steps[later.step].needs(), wanted) > 0;
         });
}

SlabPlan trace(const Plan& plan, const std::string& key, const Box& box,
               const SlabChooser& choose) {
  SlabPlan traced{key, box, {{key, box}}};
  for (std::size_t index = plan.steps.size(); index-- > 0;) {
    const Step& step = plan.steps[index];
    const auto wanted = traced.reads.find(step.outputs.front());
    if (wanted == traced.reads.end()) continue;
    std::optional<Slab> slab = choose(index, wanted->second, traced);
    if (!slab) continue;
    traced.reads.erase(wanted);
    for (const auto& [port, from] : step.inputs) {
      const Box part = slab->is_empty() ? whole_box(plan.specs.at(from)) : slab->inputs.at(port);
      Box& read = traced.reads.emplace(from, part).first->second;
      read = hull(read, part);
    }
    traced.steps.insert(traced.steps.begin(), {index, std::move(*slab)});
  }
  return traced;
}

}  // namespace lockstep
