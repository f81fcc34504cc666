#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stages/images/stages.hpp"

namespace lockstep::images {

StageDeclaration select_objects() {
  using namespace declare;
  return {.name = "select_objects",
          .summary = "Drops labelled objects by their size, or for touching the border.",
          .definition =
              "Objects of under min_size or over max_size elements become 0, and with border = "
              "drop so do those\n"
              "with an element on an outer side of their image or volume. The rest are numbered "
              "from 1, in the\n"
              "order of their labels. Labels below 1 are background.",
          .inputs = {{"input", "Labels, as int32."}},
          .outputs = {{"output", "The labels that are left."}, {"count", "How many those are."}},
          .parameters = {integer("min_size", 1.0, {1}, "The least that stays.", "elements"),
                         integer("max_size", "any", {1}, "The greatest.", "elements"),
                         choice("border", {"keep", "drop"}, "For objects that the image cuts off."),
                         dimensions(true)},
          .comparison = {.rule = Comparison::Rule::exact},
          .elements = Elements::untouched,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            const ArraySpec& spec = inputs.at("input");
            if (spec.dtype != DType::int32)
              throw InputError("it takes labels as int32, but its input is " + describe(spec) +
                               "; a cast stage converts them");
            require_countable(spec);
            volumes_of(spec, parameters);
            return Derivation{.outputs = {spec, scalar(DType::int64)}};
          }};
}

}  // namespace lockstep::images
