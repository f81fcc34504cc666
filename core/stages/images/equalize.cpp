#include "core/stages/declarations.hpp"
#include "core/stages/images/by_frame.hpp"
#include "core/stages/images/pointwise.hpp"

namespace lockstep::images {

StageDeclaration equalize() {
  return {.name = "equalize",
          .summary = "Spreads the values so that their histogram is flat.",
          .definition =
              "With c[b] the number of values in the bins 0 to b, a value in bin b becomes\n"
              "(c[b] - c[0]) / (c[last] - c[0]), as in OpenCV's equalizeHist. If all values\n"
              "are the same, they become 0. NaN and infinity pass unchanged.",
          .inputs = {{"input", "Real numbers."}},
          .outputs = {{"output", "The equalised values, from 0 to 1."}},
          .parameters = {histogram_bins(), scope()},
          .comparison = {.rule = Comparison::Rule::exact},
          .example = bins_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            Derivation derived = without_unit(inputs, parameters);
            derived.scratch.shared = 16 * parameters.integer("bins");
            return derived;
          }};
}

}  // namespace lockstep::images
