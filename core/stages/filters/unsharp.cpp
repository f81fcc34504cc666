#include "core/stages/declarations.hpp"
#include "core/stages/filters/definitions.hpp"
#include "core/stages/filters/gaussian.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::filters {

StageDeclaration unsharp() {
  std::vector parameters = blur_parameters();
  parameters.insert(parameters.begin(), real("amount", 1.0, {0, 100}, "How much detail is added."));
  return around_missing({.name = "unsharp",
                         .summary = "Sharpens by unsharp masking.",
                         .definition = "out = input + amount (input - `gaussian` of it).",
                         .inputs = {images::images_port()},
                         .outputs = {{"output", "The sharpened images."}},
                         .parameters = parameters,
                         .example = gaussian_example,
                         .derive = derive_gaussian});
}

}  // namespace lockstep::filters
