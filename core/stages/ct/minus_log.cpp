#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

Derivation derive_minus_log(const InputSpecs& inputs, const Parameters& /*parameters*/) {
  ArraySpec spec = inputs.at("input");
  Names warnings;
  spec.attributes.set(attribute::unit, "line integral");
  if (inputs.at("input").attributes[attribute::unit] == "counts") {
    warnings.emplace_back("its input is counts, not transmission; is flat_field missing?");
  }
  return {.outputs = {spec}, .splits = leading_splits(spec, spec.rank()), .warnings = warnings};
}

StageExample minus_log_example(Draw& draw) {
  return {{{"input", draw.images()}}, {{"floor", 1e-20}}};
}

}  // namespace

StageDeclaration minus_log() {
  return {
      .name = "minus_log",
      .summary = "Turns transmission into line integrals of attenuation.",
      .definition =
          "out = -ln(max(input, floor)), and 0 where the input is not finite. An input\n"
          "that is already line integrals passes unchanged.",
      .inputs = {{"input", "Transmission."}},
      .outputs = {{"output", "Line integrals."}},
      .parameters = {real("floor", 1e-6, {1e-30, 1}, "Any lower transmission is raised to this."),
                     added(choice("holds", {"automatic", "transmission"},
                                  "The quantity in the input. With automatic, its unit decides."),
                           "transmission")},
      .counters = {{"floored",
                    "{} values are below the floor (dead pixels, or no beam came through); they "
                    "are raised to it"},
                   {"not_finite", "{} values are NaN or infinite; they give 0"}},
      .float32_on_gpu = true,
      .example = minus_log_example,
      .derive = derive_minus_log};
}

}  // namespace lockstep::ct
