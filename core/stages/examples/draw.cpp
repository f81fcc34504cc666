#include "core/stages/examples/families.hpp"

namespace lockstep::selftest {

Example draw_example(const std::string& kind, Draw& draw) {
  draw.window = 2 * draw.integer(1, 3) + 1;
  for (const auto family :
       {tomography_examples, beam_examples, image_examples, filter_examples, deconvolution_examples,
        matrix_examples, mri_examples, primitive_examples}) {
    if (const Examples examples = family(); examples.contains(kind)) return examples.at(kind)(draw);
  }
  throw std::logic_error("there are no examples of " + kind);
}

std::string describe(const Example& example, const Draw& draw) {
  Names parts{describe(example.inputs.at("input").spec()), draw.describe()};
  for (const auto& [name, value] : example.parameters) parts.push_back(name + " " + to_text(value));
  return join(parts);
}

}  // namespace lockstep::selftest
