#include "core/api/local/prepared_step.hpp"

#include <algorithm>

#include "core/execute/run.hpp"
#include "core/stages/run_call.hpp"

namespace lockstep::api {
namespace {

void for_each_array(const LentInputs& inputs, const std::function<void(const LentArray&)>& visit) {
  for (const auto& [name, input] : inputs) {
    visit(input.values);
    for (const auto& [role, part] : input.parts) visit(part);
  }
}

}  // namespace

PreparedStep::PreparedStep(const Plan& plan, Precision backend)
    : step_(plan.steps.at(0)),
      specs_(plan.inputs_of(step_)),
      call_(make_call(*step_.declaration, specs_, step_.parameters,
                      working_precision(*step_.declaration, specs_.at("input"), backend))),
      warnings_(step_.warnings(specs_, step_.parameters, {})) {
  for (const std::string& target : plan.targets)
    targets_.push_back(std::ranges::find(step_.outputs, target) - step_.outputs.begin());
}

PendingWork PreparedStep::run(const Context& context, GuestBackend& backend, const Reader& read,
                              const LentInputs& inputs, const Allocator& allocate) const {
  std::vector<void*> places;
  Provisions provisions{std::vector<void*>(step_.outputs.size())};
  for (const std::size_t output : targets_) {
    const ArraySpec& spec = call_.outputs.at(output);
    void* place = places.emplace_back(allocate(places.size(), spec));
    provisions.destinations[output] = place;
    for_each_array(inputs, [&](const LentArray& input) {
      if (input.overlaps(place, spec.bytes())) provisions.destinations[output] = nullptr;
    });
  }
  std::string status;
  const Monitor monitor{
      context.stop,
      [&](double fraction) {
        if (context.on_progress)
          context.on_progress({step_.name, 0, 1, "on " + backend.info().name + status, fraction});
      },
      context.on_print, [&](const std::string& words) { status = ", " + words; }};
  QueuedResult result;
  in_stage(step_, backend.info().name, [&] {
    Handles handles;
    for (const auto& [port, key] : step_.inputs) handles.emplace(port, read(key, specs_.at(port)));
    result = call_.program || is_wide_integer(specs_.at("input").dtype)
                 ? QueuedResult{run_call(backend, call_, handles, monitor), {}}
                 : backend.queue(call_, handles, provisions, monitor);
    for (std::size_t i = 0; i < targets_.size(); ++i)
      backend.deliver(result.outputs[targets_[i]], places[i]);
  });
  context.warn(step_.name, warnings_);
  if (!result.late_counts) {
    context.warn(step_.name, warnings_from(*step_.declaration, result.counts));
    return {};
  }
  return {.stage = step_.name,
          .warnings = [stage = step_.declaration, counts = result.late_counts] {
            return warnings_from(*stage, counts());
          }};
}

std::shared_ptr<const Completion> see_through(Session& session, GuestBackend& backend,
                                              const LentInputs& inputs,
                                              const std::function<PendingWork()>& queue) {
  const auto defer = [&](PendingWork work) -> std::shared_ptr<const Completion> {
    for_each_array(inputs, [&](const LentArray& array) {
      if (array.owner) work.held.push_back(array.owner);
    });
    if (!work.warnings && work.held.empty()) return {};
    std::shared_ptr<const Completion> completion = work.completion = backend.mark();
    if (completion) session.defer(std::move(work));
    return completion;
  };
  try {
    return defer(queue());
  } catch (const std::exception&) {
    defer({});
    throw;
  }
}

}  // namespace lockstep::api
