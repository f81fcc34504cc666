#include "core/stages/declarations.hpp"
#include "core/stages/filters/definitions.hpp"
#include "core/stages/filters/morphology.hpp"

namespace lockstep::filters {
namespace {

StageExample top_hat_example(Draw& draw) {
  return structuring_example(draw, {{"objects", draw.one_of({"bright", "dark"})}});
}

}  // namespace

StageDeclaration top_hat() {
  return around_missing(with_structuring_element(
      {.name = "top_hat",
       .summary = "Removes an uneven background.",
       .definition = "out = input - its opening (bright), or its closing - input (dark), as in\n"
                     "`morphology`.",
       .parameters = {choice(
           "objects", {"bright", "dark"},
           "Whether bright or dark objects are kept. They must be narrower than the window.")},
       .example = top_hat_example},
      51, Integers::compared));
}

}  // namespace lockstep::filters
