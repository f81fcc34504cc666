#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

StageExample normalize_stripes_example(Draw& draw) { return parallel_example(draw, 180); }

}  // namespace

StageDeclaration normalize_stripes() {
  return {.name = "normalize_stripes",
          .summary = "Removes stripes by normalising each column's mean.",
          .definition =
              "In each row's sinogram, take each column's mean over the views. Subtract those\n"
              "means, and add them back after `gaussian` with a reflected border. This also\n"
              "removes round features that are centred on the axis. Values that are not\n"
              "finite count as 0.",
          .citations = {"Rivers (2012), Proc. SPIE 8506, 85060U"},
          .inputs = {{"input", "Line integrals, (angle, row, column)."}},
          .outputs = {{"output", "The scan without stripes."}},
          .parameters = {real(
              "sigma", 5.0, {0.1, 250},
              "The Gaussian's standard deviation. A larger one removes wider stripes.", "columns")},
          .float32_on_gpu = true,
          .example = normalize_stripes_example,
          .derive = [](const InputSpecs& inputs, const Parameters&) {
            const ArraySpec& scan = scan_of(inputs);
            return Derivation{.outputs = {scan}, .mixed_axes = {0, 2}, .splits = {{"row", "row"}}};
          }};
}

}  // namespace lockstep::ct
