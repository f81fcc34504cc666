#include "core/api/local/run_here.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/execute/run.hpp"
#include "core/stages/run_call.hpp"

namespace lockstep::api {
namespace {

class LocalRun {
 public:
  LocalRun(const Context& context, Session& session, const Venue& venue, const Plan& plan,
           const LentInputs& inputs, const Allocator& allocate)
      : context_(context),
        plan_(plan),
        inputs_(inputs),
        allocate_(allocate),
        lease_(session, venue) {
    for (const auto& [name, input] : inputs) {
      lent_.push_back(&input.values);
      for (const auto& [role, part] : input.parts) lent_.push_back(&part);
    }
  }

  PendingWork run() && {
    if (plan_.steps.size() == 1 && plan_.steps[0].references.empty()) {
      in_stage(plan_.steps[0], backend_.info().name, [&] { run_one(plan_.steps[0]); });
    } else {
      run_all();
    }
    for (const LentArray* array : lent_) {
      if (array->owner) pending_.held.push_back(array->owner);
    }
    if (pending_.warnings || !pending_.held.empty()) pending_.completion = backend_.mark();
    return std::move(pending_);
  }

 private:
  Handle read(const std::string& key, std::size_t step) {
    const Source& source = plan_.sources.at(key);
    const Monitor monitor = observer_.begin(step, "reading " + key, 0, 0);
    if (!source.on_device) return backend_.put(source.read(monitor));
    // A source gives its warnings when it is read. Only those of a scan are worth a wait, since
    // that has been examined on the host anyway.
    const auto given = inputs_.find(key);
    if (key.ends_with("flats") && source.spec.find_axis("frame")) {
      std::ignore = source.read(monitor);
    } else if (given != inputs_.end() && given->second.values.spec.attributes[attribute::unit] !=
                                             source.spec.attributes[attribute::unit]) {
      source.read_box(Box(source.spec.rank(), {0, 1}), monitor);
    }
    return backend_.borrow(source.spec, source.on_device);
  }

  /// One stage writes straight into the caller's memory, and its counts are left for later.
  void run_one(const Step& step) {
    const StageDeclaration& stage = *step.declaration;
    const InputSpecs specs = plan_.inputs_of(step);
    const ArraySpec& first = specs.at("input");
    const Call call = make_call(stage, specs, step.parameters,
                                working_precision(stage, first, backend_.info().precision));
    Handles handles;
    for (const auto& [port, key] : step.inputs) handles.emplace(port, read(key, 0));
    Provisions provisions{std::vector<void*>(step.outputs.size())};
    std::vector<std::pair<std::size_t, void*>> deliveries;
    for (const std::string& target : plan_.targets) {
      const std::size_t output = std::ranges::find(step.outputs, target) - step.outputs.begin();
      const ArraySpec& spec = call.outputs.at(output);
      void* place = deliveries.emplace_back(output, allocate_(deliveries.size(), spec)).second;
      if (std::ranges::none_of(
              lent_, [&](const LentArray* input) { return input->overlaps(place, spec.bytes()); }))
        provisions.destinations[output] = place;
    }
    const Monitor monitor = observer_.begin(0, "on " + backend_.info().name);
    const QueuedResult result = call.program || is_wide_integer(first.dtype)
                                    ? QueuedResult{run_call(backend_, call, handles, monitor), {}}
                                    : backend_.queue(call, handles, provisions, monitor);
    for (const auto& [output, place] : deliveries) backend_.deliver(result.outputs[output], place);
    context_.warn(step.name, step.warnings(specs, step.parameters,
                                           result.late_counts ? Counts() : result.counts));
    if (!result.late_counts) return;
    pending_.stage = step.name;
    pending_.warnings = [declaration = step.declaration, counts = result.late_counts] {
      return warnings_from(*declaration, counts());
    };
  }

  void run_all() {
    Arrays scalars;
    std::map<std::string, Handle> results;
    const auto parameters = [&](std::size_t step) {
      return plan_.steps[step].resolve([&](const std::string& key) {
        return (scalars.contains(key) ? scalars.at(key) : plan_.sources.at(key).read({})).at(0);
      });
    };
    const auto on_step = [&](const StepEvent& event, const Monitor&) {
      const Names& keys = plan_.steps[event.step].outputs;
      for (std::size_t i = 0; i < keys.size(); ++i) {
        if (event.outputs[i]->spec.size() == 1) scalars[keys[i]] = backend_.get(event.outputs[i]);
        if (std::ranges::count(plan_.targets, keys[i]) > 0) results[keys[i]] = event.outputs[i];
      }
      context_.warn(event.run.id, event.run.warnings);
    };
    SlabPlan whole;
    for (std::size_t step = 0; step < plan_.steps.size(); ++step) whole.steps.push_back({step, {}});
    run_slab(plan_, whole, backend_,
             {[&](const std::string& key, std::size_t step) {
                return BackendPiece{read(key, step), whole_box(plan_.specs.at(key))};
              },
              parameters,
              [&](std::size_t step) { return observer_.begin(step, "on " + backend_.info().name); },
              on_step});
    for (std::size_t i = 0; i < plan_.targets.size(); ++i) {
      const std::string& key = plan_.targets[i];
      const Handle result = results.contains(key) ? results.at(key) : read(key, 0);
      backend_.deliver(result, allocate_(i, result->spec));
    }
  }

  const Context& context_;
  const Plan& plan_;
  const LentInputs& inputs_;
  const Allocator& allocate_;
  Session::Lease lease_;
  GuestBackend& backend_ = lease_.backend();
  Observer observer_ = context_.observer(plan_);
  std::vector<const LentArray*> lent_;
  PendingWork pending_;
};

}  // namespace

StageDefinition define_stage(const std::string& kind, const Spellings& parameters) {
  StageDefinition stage{.name = kind, .origin = kind + "()", .declaration = share_stage(kind)};
  for (const auto& [name, text] : parameters) {
    const Setting value = Setting::from_argument(stage.origin, text);
    const ParameterDeclaration* parameter = find_named(stage.declaration->parameters, name);
    if (!parameter)
      value.refuse(unknown_name("parameter", name, names_of(stage.declaration->parameters)));
    stage.parameters.values[name] = value.as_parameter(*parameter);
  }
  return stage;
}

Pipeline one_stage(const std::string& kind, const Spellings& parameters, const LentInputs& inputs,
                   Session& session, const Venue& venue) {
  Pipeline pipeline{.stages = {define_stage(kind, parameters)}};
  for (const Port& port : pipeline.stages[0].declaration->inputs) {
    if (!inputs.contains(port.name)) {
      // A scan may bring its own flats and darks, and a sample any other part.
      if (port.optional || std::ranges::count(scan_parts(), port.name) > 0 ||
          inputs.at("input").parts.contains(port.name))
        continue;
      throw InputError(fmt::format("{}() needs its input '{}'", kind, port.name));
    }
    pipeline.inputs.push_back({.name = port.name, .origin = pipeline.stages[0].origin});
    pipeline.stages[0].inputs[port.name] = {port.name, ""};
  }
  attach(pipeline, inputs, session, venue);
  return pipeline;
}

bool needs_worker(const Pipeline& pipeline) {
  return std::ranges::any_of(pipeline.stages, [](const StageDefinition& stage) {
    return stage.enabled && stage.declaration->reference_spec && !stage.declaration->in_caller;
  });
}

std::shared_ptr<const Completion> run_here(const Context& context, Session& session,
                                           const Venue& venue, const Plan& plan,
                                           const LentInputs& inputs, const Allocator& allocate) {
  session.collect(context, false);
  PendingWork pending = LocalRun(context, session, venue, plan, inputs, allocate).run();
  std::shared_ptr<const Completion> completion = pending.completion;
  if (completion) session.defer(std::move(pending));
  return completion;
}

}  // namespace lockstep::api
