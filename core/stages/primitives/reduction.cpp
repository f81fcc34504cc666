#include "core/stages/primitives/reduction.hpp"

#include "core/stages/primitives/definitions.hpp"

namespace lockstep::primitives {

ParameterDeclaration axis_parameter() {
  return {.name = "axis",
          .type = ParameterType::text,
          .default_value = "-1",
          .help = "An axis's name or number (-1 is the last), or \"all\" for the flattened array."};
}

bool selects(const Parameters& parameters) {
  return parameters.choice("op") == "min" || parameters.choice("op") == "max";
}

std::vector<Split> splits_between_lines(const ArraySpec& spec, const Parameters& parameters) {
  const auto along = working_axis(spec, parameters);
  std::vector<Split> splits = along ? splits_except(spec, {*along}) : std::vector<Split>();
  for (Split& split : splits) split.reorders = !selects(parameters);
  return splits;
}

StageExample lines_example(Draw& draw, const Names& operations, Index longest) {
  const bool down = draw.integer(0, 2) == 0;
  const Index length = draw.size(longest);
  const Index count = draw.size(60);
  return {{{"input", draw.image(down ? Shape{length, count} : Shape{count, length})}},
          {{"op", draw.one_of(operations)}, {"axis", down ? "y" : "x"}}};
}

}  // namespace lockstep::primitives
