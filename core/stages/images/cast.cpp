#include "core/stages/declarations.hpp"
#include "core/stages/images/pointwise.hpp"

namespace lockstep::images {
namespace {

bool is_scaled(const Parameters& parameters) {
  return parameters.real("step", 1) != 1 || parameters.real("offset", 0) != 0;
}

StageExample cast_example(Draw& draw) {
  const Array values = draw.plain(image_spec({draw.size(60), draw.size(300)}), -70000, 70000);
  return {{{"input", values}},
          {{"type", draw.one_of({"float32", "int32", "int16", "uint16", "int64", "uint64"})},
           {"scale", "none"}}};
}

}  // namespace

StageDeclaration cast() {
  Names types = dtype_names();
  std::erase_if(types, [](const std::string& name) { return name.starts_with("complex"); });
  ParameterDeclaration type = choice("type", types, "The type of the output.");
  type.default_value = "float32";
  return {.name = "cast",
          .summary = "Converts an array to another type.",
          .definition =
              "Each value goes through float64, and becomes (value - offset) / step. For an\n"
              "integer type it is rounded, with halves to even, and clamped to the type's\n"
              "range; NaN becomes 0. The output records a step or an offset, which is applied\n"
              "again when its file is read.",
          .inputs = {{"input", "Real numbers."}},
          .outputs = {{"output", "The same values, as nearly as the type allows."}},
          .parameters =
              {type,
               added(choice("scale", {"automatic", "none"},
                            "With automatic, floats get their step and offset from `find_scaling`. "
                            "Those are 1 and 0 unless the type would flatten or clip the values."),
                     "none"),
               real("step", "1", {1e-300}, "The value that one unit of the output stands for."),
               real("offset", "0", {}, "The value that 0 in the output stands for.")},
          .comparison = {.rule = Comparison::Rule::exact},
          .elements = Elements::untouched,
          .example = cast_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            require_real(inputs.at("input"));
            const DType from = inputs.at("input").dtype;
            const DType to = find_dtype(parameters.choice("type")).value_or(DType::float32);
            Derivation derived = pointwise(inputs.at("input"), to);
            if (is_scaled(parameters)) {
              if (is_integer(from) || !is_integer(to))
                throw InputError("a step and an offset are for floats that become integers");
              derived.outputs[0].attributes.set(attribute::value_step, parameters.real("step", 1));
              derived.outputs[0].attributes.set(attribute::value_offset,
                                                parameters.real("offset", 0));
            }
            if (is_integer(from) && is_integer(to) && size_of(from) + size_of(to) == 16)
              derived.corrections = {{1, "it keeps integers beyond 2^53, which it rounded"}};
            return derived;
          }};
}

}  // namespace lockstep::images
