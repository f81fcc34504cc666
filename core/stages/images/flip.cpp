#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/resampling.hpp"
#include "core/stages/primitives/definitions.hpp"

namespace lockstep::images {
namespace {

std::optional<Parameters> flip_of_flats(const ArraySpec& input, const Parameters& parameters) {
  const int from_end = primitives::axis_named(input, parameters.choice("axis")) - input.rank();
  if (from_end < -2) return std::nullopt;
  return Parameters{{{"axis", std::to_string(from_end)}}};
}

StageExample flip_example(Draw& draw) {
  return {{{"input", draw.images()}}, {{"axis", draw.one_of({"x", "y", "z"})}}};
}

}  // namespace

std::vector<AxisMap> flip_maps(const ArraySpec& spec, const Parameters& parameters) {
  std::vector<AxisMap> maps(spec.axes.size());
  const int axis = primitives::axis_named(spec, parameters.choice("axis"));
  maps[axis] = {spec.extent(axis) - 1, -1};
  return maps;
}

StageDeclaration flip() {
  return moving_elements({.name = "flip",
                          .summary = "Reverses an axis.",
                          .definition = "out[i] = input[length - 1 - i] along the axis.",
                          .inputs = {{"input", "Any array."}},
                          .parameters = {{.name = "axis",
                                          .type = ParameterType::text,
                                          .default_value = "-1",
                                          .help = "An axis's name or number (-1 is the last)."}},
                          .example = flip_example,
                          .detector_change = flip_of_flats,
                          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
                            const ArraySpec& spec = inputs.at("input");
                            const int axis =
                                primitives::axis_named(spec, parameters.choice("axis"));
                            const Resampling reversed{static_cast<double>(spec.extent(axis) - 1),
                                                      -1, spec.extent(axis)};
                            return Derivation{.outputs = {resampled(spec, axis, reversed)},
                                              .splits = splits_except(spec, {axis})};
                          }});
}

}  // namespace lockstep::images
