#include "core/stage/call.hpp"

#include <fmt/format.h>

namespace lockstep {

Precision working_precision(const StageDeclaration& stage, const ArraySpec& input,
                            Precision backend) {
  const Precision of_input =
      input.dtype == DType::float64 ? Precision::float64 : Precision::float32;
  if (backend == Precision::float32) return stage.float32_on_gpu ? Precision::float32 : of_input;
  return stage.comparison.rule == Comparison::Rule::exact ? of_input : backend;
}

Call make_call(const StageDeclaration& stage, const InputSpecs& inputs,
               const Parameters& parameters, Precision precision) {
  const ArraySpec& input = inputs.at("input");
  Call call{.kind = stage.name,
            .parameters = parameters,
            .precision = precision,
            .region = {Shape(input.axes.size()), input},
            .outputs = stage.derive(inputs, parameters).outputs};
  for (ArraySpec& output : call.outputs) output.dtype = storage_of(precision);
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
