// NaN marks a pixel with no value, and does not spread through a filter.

#include "core/stage/declare.hpp"
#include "core/stages/filters/definitions.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::filters {
namespace {

bool skips_missing(const ArraySpec& input, const Parameters& parameters) {
  return parameters.has("missing") && parameters.choice("missing") == "skip" &&
         !is_integer(input.dtype);
}

}  // namespace

StageDeclaration around_missing(StageDeclaration stage) {
  stage.parameters.push_back(declare::added(
      declare::choice("missing", {"skip", "spread"},
                      "What NaN does. With skip, it stays where it is, and its neighbours see in "
                      "its place the mean of the nearest values along its axes and diagonals."),
      "spread"));
  stage.derive = [plain = stage.derive](const InputSpecs& inputs, const Parameters& parameters) {
    Derivation derived = plain(inputs, parameters);
    if (!skips_missing(inputs.at("input"), parameters)) return derived;
    for (Split& split : derived.splits) split.overlap *= 2;

    return derived;
  };
  return stage;
}

std::optional<NanFill> filling_of(const Call& call, const InputSpecs& inputs) {
  if (!skips_missing(inputs.at("input"), call.parameters)) return std::nullopt;
  NanFill filling{images::volumes_of(inputs.at("input"), call.parameters), 0,
                  call.stage->outputs.front().name == "output"};
  for (const Split& split : call.stage->derive(inputs, call.parameters).splits)
    filling.reach = std::max(filling.reach, split.overlap / 2);
  if (filling.reach == 0) filling.reach = std::min<Index>(filling.shape.longest(), 64);
  return filling;
}

}  // namespace lockstep::filters
