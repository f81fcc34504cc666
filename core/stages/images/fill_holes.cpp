#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/random_masks.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::images {

StageDeclaration fill_holes() {
  return {.name = "fill_holes",
          .summary = "Fills the holes in a mask's objects.",
          .definition =
              "The output is 0 where the input is 0 and a path of zeros that share sides\n"
              "leads to the border. Elsewhere it is 1. This is\n"
              "scipy.ndimage.binary_fill_holes.",
          .inputs = {{"input", "A mask."}},
          .outputs = {{"output", "The filled mask, as uint8."}},
          .parameters = {dimensions()},
          .comparison = {.rule = Comparison::Rule::exact},
          .elements = Elements::untouched,
          .example = mask_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            const ArraySpec& spec = inputs.at("input");
            require_real(spec);
            require_countable(spec);
            const Volumes shape = volumes_of(spec, parameters);
            Derivation derived = derive_by_volume(spec.as(DType::uint8), shape);
            derived.scratch = {.per_thread = 8 * shape.voxels(), .most_threads = shape.count};
            return derived;
          }};
}

}  // namespace lockstep::images
