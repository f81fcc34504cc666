#include "core/verify/compare/reference.hpp"

#include "core/pipeline/user/declare.hpp"

namespace lockstep {
namespace {

const ReferenceSpec& reference_spec_of(const StageDeclaration& stage) {
  if (!stage.reference_spec) throw std::logic_error(stage.name + " is a built-in stage");
  return *stage.reference_spec;
}

/// A user's function is no reference while it writes where it should not, or leaves a part out.
HostResult run_function(Side& cpu, const StageCase& work, const Monitor& monitor) {
  const Checks checks = Checks::all(poison::moderate);
  HostResult result = cpu.run(work, checks, monitor);
  if (!result.faults.empty()) throw StageFailure(describe(result.faults.front()));
  for (const Array& output : result.outputs) {
    const Index unwritten =
        size_of(output.spec().dtype) < 4 ? 0 : count_poison(output, checks.outputs);
    if (unwritten > 0)
      throw StageFailure("it left " + counted(unwritten, "element") + " unwritten");
  }
  return result;
}

}  // namespace

ReferenceKind reference_for(const StageDeclaration& stage, const Sides& sides) {
  if (!stage.reference_spec || sides.reference.runs_kernels()) return ReferenceKind::same_stage;
  if (const Declared& other = stage.reference_spec->stage)
    return other->reference_spec ? ReferenceKind::function : ReferenceKind::built_in;
  return stage.reference_spec->stored.empty() ? ReferenceKind::repeats : ReferenceKind::stored;
}

std::string describe_reference(const StageDeclaration& stage, const Sides& sides) {
  const ReferenceKind against = reference_for(stage, sides);
  if (against == ReferenceKind::same_stage) return "itself on " + sides.reference.name();
  if (against == ReferenceKind::built_in)
    return reference_spec_of(stage).stage->name + " on " + sides.reference.name();
  if (against == ReferenceKind::stored)
    return "the stored " + join(reference_spec_of(stage).stored);
  return against == ReferenceKind::function ? "your CPU function" : "its own repeats";
}

StageCase reference_case(const StageCase& work) {
  const ReferenceSpec& reference_spec = reference_spec_of(*work.stage);
  return {reference_spec.stage, reference_spec.pick(work.inputs),
          user::reference_parameters(reference_spec, work.parameters)};
}

std::optional<StageCase> built_in_case(const StageCase& work) {
  const std::optional<ReferenceSpec>& reference_spec = work.stage->reference_spec;
  if (!reference_spec) return work;
  if (!reference_spec->stage || reference_spec->stage->reference_spec) return std::nullopt;
  return reference_case(work);
}

std::optional<Array> probe_reference(const StageCase& work, const Arrays& inputs,
                                     std::size_t output, const Sides& sides,
                                     const Monitor& monitor) try {
  const StageCase other{work.stage, inputs, work.parameters};
  if (const auto built_in = built_in_case(other)) {
    if (output >= built_in->stage->outputs.size()) return std::nullopt;
    return sides.cpu.run(*built_in, std::nullopt, monitor).outputs[output];
  }
  if (reference_for(*work.stage, sides) != ReferenceKind::function) return std::nullopt;
  return run_reference(other, sides, monitor).outputs.at(output);
} catch (const Error&) {
  return std::nullopt;
}

HostResult run_reference(const StageCase& work, const Sides& sides, const Monitor& monitor) {
  HostResult result{{.seconds = std::numeric_limits<double>::quiet_NaN()}, {}};
  switch (reference_for(*work.stage, sides)) {
    case ReferenceKind::same_stage:
      return work.stage->reference_spec
                 ? sides.reference.run(work, Checks::all(poison::moderate), monitor.quiet())
                 : sides.reference.run(work, std::nullopt, monitor);
    case ReferenceKind::function:
      return run_function(sides.cpu, reference_case(work), monitor);
    case ReferenceKind::built_in:
      result = sides.reference.run(reference_case(work), std::nullopt, monitor);
      result.outputs.resize(std::min(result.outputs.size(), work.stage->outputs.size()));
      break;
    case ReferenceKind::stored:
      for (const std::string& port : reference_spec_of(*work.stage).stored)
        result.outputs.push_back(work.inputs.at(port));
      break;
    case ReferenceKind::repeats:
      break;
  }
  return result;
}

}  // namespace lockstep
