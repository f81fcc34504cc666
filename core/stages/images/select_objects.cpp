#include <cmath>

#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::images {
namespace {

StageExample select_objects_example(Draw& draw) {
  const Array labels =
      array_from(image_spec({draw.depth(3), 4 + draw.size(90), 30 + draw.size(90)}, DType::int32),
                 [random = Random(draw.size(99))](Index i) {
                   return random.bits(i / 2) % 3 == 0 ? 0 : std::floor(static_cast<double>(i) / 9);
                 });
  return {{{"input", labels}},
          {{"min_size", draw.size(6)},
           {"dimensions", Index{labels.spec().extent(0) > 2 ? 3 : 2}},
           {"border", draw.one_of({"keep", "drop"})}}};
}

}  // namespace

StageDeclaration select_objects() {
  using namespace declare;
  return {.name = "select_objects",
          .summary = "Drops labelled objects by their size, or for touching the border.",
          .definition =
              "Objects of under `min_size` or over `max_size` elements become 0. With\n"
              "border = drop, so do objects with an element on an outer side of their image\n"
              "or volume. The rest are numbered from 1, in the order of their labels. Labels\n"
              "below 1 are background.",
          .inputs = {{"input", "Labels, as int32."}},
          .outputs = {{"output", "The labels that are left."},
                      {"count", "The number of objects that are left."}},
          .parameters = {integer("min_size", 1.0, {1},
                                 "The size of the smallest object that is kept.", "elements"),
                         integer("max_size", "any", {1},
                                 "The size of the largest object that is kept.", "elements"),
                         choice("border", {"keep", "drop"},
                                "What to do with objects that touch the border."),
                         dimensions(true)},
          .comparison = {.rule = Comparison::Rule::exact},
          .elements = Elements::untouched,
          .example = select_objects_example,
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
