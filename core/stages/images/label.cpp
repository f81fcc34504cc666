#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/random_masks.hpp"
#include "core/stages/images/streamed_label.hpp"

namespace lockstep::images {

StageDeclaration label() {
  return {.name = "label",
          .summary = "Numbers the connected components of a mask.",
          .definition =
              "Elements that are not 0 are connected if they share a side (faces), or at\n"
              "least a corner (full). Components are numbered from 1 in the order of their\n"
              "first elements, as in scipy.ndimage.label. The numbering continues from one\n"
              "image of a stack to the next.",
          .citations = {"Wu, Otoo and Suzuki (2009), Pattern Analysis and Applications 12(2)"},
          .inputs = {{"input", "A mask."}},
          .outputs = {{"output", "The labels, as int32; 0 is the background."},
                      {"count", "The number of components."}},
          .parameters = {choice("connectivity", {"faces", "full"},
                                "Which neighbours count as touching."),
                         dimensions(true)},
          .comparison = {.rule = Comparison::Rule::exact},
          .elements = Elements::untouched,
          .example = connectivity_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            ArraySpec spec = inputs.at("input");
            require_real(spec);
            require_countable(spec);
            const Volumes shape = volumes_of(spec, parameters);
            spec.attributes.erase(attribute::unit);
            spec.attributes.erase("value");
            Derivation derived{.outputs = {spec.as(DType::int32), scalar(DType::int64)}};
            // A thread holds an image's mask, and a table of labels with a row for every other
            // pixel.
            derived.scratch = {.per_thread = 3 * shape.height * shape.width,
                               .most_threads = shape.count * shape.depth};
            derived.streaming = streamed_label(shape);
            return derived;
          }};
}

}  // namespace lockstep::images
