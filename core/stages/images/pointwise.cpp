#include "core/stages/images/pointwise.hpp"

namespace lockstep::images {

Derivation pointwise(const ArraySpec& spec, DType type) {
  return {.outputs = {spec.as(type)}, .splits = leading_splits(spec, spec.rank())};
}

Derivation without_unit(const InputSpecs& inputs, const Parameters& /*parameters*/) {
  ArraySpec spec = inputs.at("input");
  spec.attributes.erase(attribute::unit);
  spec.attributes.erase("value");
  return {.outputs = {spec}};
}

ParameterDeclaration histogram_bins() {
  return integer("bins", 256.0, {2, 65536},
                 "The number of histogram bins, from the least finite value to the greatest. For "
                 "integers, every bin holds equally many whole numbers.");
}

StageExample bins_example(Draw& draw) {
  return {{{"input", draw.images()}}, {{"bins", 2 + draw.size(500)}}};
}

}  // namespace lockstep::images
