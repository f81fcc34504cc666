#include <fmt/format.h>

#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

StageExample remove_beam_decay_example(Draw& draw) {
  StageExample example = parallel_example(draw, 180);
  example.inputs["decay"] = draw.array({.axes = {example.inputs["input"].spec().axes[0]}});
  return example;
}

}  // namespace

StageDeclaration remove_beam_decay() {
  return {.name = "remove_beam_decay",
          .summary = "Subtracts the beam's change from each view.",
          .definition = "out[view, row, column] = input[view, row, column] - decay[view].",
          .inputs = {{"input", "Line integrals, (angle, row, column)."},
                     {"decay", "The line integral of air in each view, from `find_beam_decay`."}},
          .outputs = {{"output", "The scan under a steady beam."}},
          .float32_on_gpu = true,
          .example = remove_beam_decay_example,
          .derive = [](const InputSpecs& inputs, const Parameters&) {
            const ArraySpec& scan = scan_of(inputs);
            if (inputs.at("decay").shape() != Shape{scan.extent(0)})
              throw InputError(
                  fmt::format("its decay must be a number for each of the {} views, not {}; to do "
                              "without, skip this stage too",
                              scan.extent(0), describe(inputs.at("decay"))));
            return Derivation{.outputs = {scan}, .splits = leading_splits(scan, 3)};
          }};
}

}  // namespace lockstep::ct
