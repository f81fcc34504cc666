#include "core/stages/images/resampling.hpp"

namespace lockstep::images {

StageDeclaration moving_elements(StageDeclaration stage) {
  stage.outputs = {{"output", "The result, which has the input's type."}};
  stage.comparison.rule = Comparison::Rule::exact;
  stage.elements = Elements::untouched;
  return stage;
}

Derivation derive_resampled(const ArraySpec& spec, const Volumes& shape,
                            const std::function<Resampling(Index)>& along) {
  Derivation result = derive_by_volume(spec, shape);
  for (const int axis : result.mixed_axes)
    result.outputs[0] = resampled(result.outputs[0], axis, along(spec.extent(axis)));
  return result;
}

StageDeclaration interpolating(StageDeclaration stage) {
  stage.outputs = {{"output", "The resampled images."}};
  stage.parameters.push_back(choice("interpolation", {"linear", "nearest"},
                                    "How values between pixels are found. Positions are computed "
                                    "in float64, and nearest rounds halves up."));

  return stage;
}

Derivation derive_warp(const ArraySpec& spec, const Warp& warp, const Parameters& parameters) {
  Derivation result = derive_by_volume(spec, warp.from);
  if (parameters.choice("interpolation") == "nearest") result.integers = Integers::ranked;
  return result;
}

std::optional<Parameters> same_on_flats(const ArraySpec& /*input*/, const Parameters& parameters) {
  return parameters;
}

std::string any_interpolation(Draw& draw) { return draw.one_of({"linear", "linear", "nearest"}); }

}  // namespace lockstep::images
