#include "core/stage/call.hpp"

#include <fmt/format.h>

#include "core/stage/declare.hpp"

namespace lockstep {

Precision working_precision(const StageDeclaration& stage, const ArraySpec& input,
                            Precision backend) {
  const Precision of_input =
      part_of(input.dtype) == DType::float64 ? Precision::float64 : Precision::float32;
  if (backend == Precision::float32) return stage.float32_on_gpu ? Precision::float32 : of_input;
  return stage.comparison.rule == Comparison::Rule::exact ? of_input : backend;
}

Derivation derive_in(Precision precision, const StageDeclaration& stage, const InputSpecs& inputs,
                     const Parameters& parameters) {
  for (const auto& [port, spec] : inputs) {
    if (stage.elements == Elements::real) declare::require_real(spec, port);
  }
  Derivation derived = stage.derive(inputs, parameters);
  for (ArraySpec& output : derived.outputs) {
    // The scale and unit of stored integers no longer apply once a stage has converted them.
    if (!output.attributes.has("value") ||
        (stage.elements == Elements::untouched && is_integer(output.dtype)))
      continue;
    output.attributes.erase("value");
    output.attributes.erase(attribute::unit);
  }
  if (stage.elements == Elements::untouched) return derived;
  for (std::size_t i = 0; i < derived.outputs.size(); ++i) {
    DType& type = derived.outputs[i].dtype;
    if (stage.outputs[i].role != Port::Role::given)
      type = in_precision(type, storage_of(precision));
  }
  const DType given = inputs.at("input").dtype;
  if (!is_wide_integer(given) || derived.integers == Integers::rounded) return derived;
  derived.corrections.push_back({1, "it takes integers exactly, which it rounded to float32"});
  if (stage.outputs[0].role == Port::Role::value)
    derived.outputs[0].dtype = derived.integers == Integers::compared ? DType::float64 : given;
  return derived;
}

Call make_call(const StageDeclaration& stage, const InputSpecs& inputs,
               const Parameters& parameters, Precision precision) {
  const ArraySpec& input = inputs.at("input");
  Derivation derived = derive_in(precision, stage, inputs, parameters);
  return {.kind = stage.name,
          .stage = derived.program ? nullptr : &stage,
          .parameters = parameters,
          .precision = precision,
          .region = {Shape(input.axes.size()), input},
          .outputs = std::move(derived.outputs),
          .program = std::move(derived.program)};
}

std::size_t output_index(const Call& call, std::string_view name) {
  const std::vector<Port>& ports = call.stage->outputs;
  const Port* port = find_named(ports, name);
  if (!port) throw std::logic_error(fmt::format("{} has no output {}", call.kind, name));
  return port - ports.data();
}

Names warnings_from(const StageDeclaration& stage, const Counts& counts) {
  Names warnings;
  for (const Counter& counter : stage.counters) {
    const auto count = counts.find(counter.name);
    if (count == counts.end() || count->second == 0) continue;
    warnings.push_back(fmt::format(fmt::runtime(counter.warning), count->second));
  }
  return warnings;
}

}  // namespace lockstep
