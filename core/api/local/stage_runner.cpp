#include "core/api/local/stage_runner.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/api/local/run_here.hpp"

namespace lockstep::api {
namespace {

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

Plan plan_for(const StageRequest& request, Session& session, const Venue& venue) {
  const Pipeline pipeline =
      one_stage(request.kind, request.parameters, request.inputs, session, venue);
  std::vector<Wire> targets;
  for (const Port& port : pipeline.stages[0].declaration->outputs) {
    if (request.all_outputs || targets.empty())
      targets.push_back({request.kind + "." + port.name, ""});
  }
  return plan_pipeline(pipeline, targets).plan;
}

/// Whether the inputs are all on the venue's GPU, and none is a scan, whose values are examined.
bool are_plain(const LentInputs& inputs, const Venue& venue) {
  return venue.gpu && std::ranges::all_of(inputs, [&](const auto& input) {
           const auto& [values, parts] = input.second;
           return values.gpu == venue.gpu && parts.empty() && !values.spec.find_axis("angle");
         });
}

/// Whether a plan for plain inputs will do for any others of their specs.
bool is_reusable(const Plan& plan, const LentInputs& inputs) {
  return PreparedStep::suits(plan) && !plan.steps[0].declaration->takes_raw_kspace &&
         std::ranges::all_of(plan.used_sources(), [&](const std::string& key) {
           return inputs.contains(key) && plan.sources.at(key).on_device;
         });
}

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

std::optional<Spellings> parameters_for_frames(const std::string& kind, const Spellings& parameters,
                                               const ArraySpec& scan, const Shape& frames) {
  const StageDefinition definition = define_stage(kind, parameters);
  const StageDeclaration& stage = *definition.declaration;
  if (!stage.detector_change || std::min<Index>(scan.rank(), std::ssize(frames)) < 2 ||
      frames.end()[-2] != scan.extent(-2) || frames.back() != scan.extent(-1))
    return std::nullopt;
  const std::optional<Parameters> change =
      stage.detector_change(scan, stage.with_defaults(definition.parameters));
  if (!change) return std::nullopt;
  Spellings spelled;
  for (const auto& [name, value] : change->values) {
    const auto* text = std::get_if<std::string>(&value);
    spelled[name] = text ? *text : to_text(value);
  }
  return spelled;
}

std::shared_ptr<const PreparedStep> StageRunner::recall(const StageRequest& request) {
  const auto fits = [](const auto& known, const auto& given) {
    return known.first == given.first && known.second == given.second.values.spec;
  };
  const std::scoped_lock lock(mutex_);
  const auto [first, end] =
      known_.equal_range(std::tie(request.kind, request.parameters, request.all_outputs));
  const auto found = std::find_if(first, end, [&](const auto& entry) {
    return std::ranges::equal(entry.second.inputs, request.inputs, fits);
  });
  return found == end ? nullptr : found->second.step;
}

std::shared_ptr<const PreparedStep> StageRunner::remember(const StageRequest& request,
                                                          const Plan& plan) {
  constexpr std::size_t most_known = 256;
  Known known{{}, std::make_shared<PreparedStep>(plan, Precision::float32)};
  for (const auto& [port, input] : request.inputs) known.inputs.emplace(port, input.values.spec);
  const std::scoped_lock lock(mutex_);
  if (known_.size() == most_known) known_.clear();
  return known_
      .emplace(Key(request.kind, request.parameters, request.all_outputs), std::move(known))
      ->second.step;
}

std::shared_ptr<const Completion> StageRunner::run(const Context& context, const Venue& venue,
                                                   const StageRequest& request,
                                                   const Allocator& allocate) {
  const LentInputs& inputs = request.inputs;
  const bool plain = are_plain(inputs, venue);
  std::shared_ptr<const PreparedStep> step = plain ? recall(request) : nullptr;
  if (!step) {
    const Plan plan = plan_for(request, session_, venue);
    if (!plain || !is_reusable(plan, inputs))
      return run_here(context, session_, venue, plan, inputs, allocate);
    step = remember(request, plan);
  }
  session_.collect(context, false);
  const Session::Lease lease(session_, venue);
  GuestBackend& backend = lease.backend();
  const auto borrow = [&](const std::string& port, const ArraySpec& spec) {
    return backend.borrow(spec, inputs.at(port).values.elements);
  };
  return see_through(session_, backend, inputs,
                     [&] { return step->run(context, backend, borrow, inputs, allocate); });
}

}  // namespace lockstep::api
