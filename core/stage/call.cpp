#include "core/stage/call.hpp"

#include <fmt/format.h>

#include "core/error.hpp"

namespace lockstep {

Precision working_precision(const StageDeclaration& stage, const ArraySpec& input,
                            Precision backend) {
  const Precision of_input =
      part_of(input.dtype) == DType::float64 ? Precision::float64 : Precision::float32;
  if (backend == Precision::float32) return stage.float32_on_gpu ? Precision::float32 : of_input;
  return stage.comparison.rule == Comparison::Rule::exact ? of_input : backend;
}

Call make_call(const StageDeclaration& stage, const InputSpecs& inputs,
               const Parameters& parameters, Precision precision) {
  for (const auto& [port, spec] : inputs) {
    if (stage.elements != Elements::real || !is_complex(spec.dtype)) continue;
    throw InputError(fmt::format("it takes real numbers, but its {} is {}", port, describe(spec)));
  }
  const ArraySpec& input = inputs.at("input");
  Derivation derived = stage.derive(inputs, parameters);
  Call call{.kind = stage.name,
            .parameters = parameters,
            .precision = precision,
            .region = {Shape(input.axes.size()), input},
            .outputs = std::move(derived.outputs),
            .program = std::move(derived.program)};
  if (stage.elements == Elements::untouched) return call;
  for (ArraySpec& output : call.outputs)
    output.dtype = in_precision(output.dtype, storage_of(precision));
  return call;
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
