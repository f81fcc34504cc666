#include "core/stage/declare.hpp"
#include "core/stages/ct/scan.hpp"
#include "core/stages/ct/stages.hpp"

namespace lockstep::ct {

StageDeclaration normalize_stripes() {
  return {.name = "normalize_stripes",
          .summary = "Removes stripes by normalising each column's mean.",
          .definition =
              "In each row's sinogram, each column loses its mean over the views, and gains those "
              "means after\n"
              "`gaussian` with a reflected border (Rivers, Proc. SPIE 8506, 2012). What is round "
              "and centred goes\n"
              "too. Values that are not finite count as 0.",
          .inputs = {{"input", "Line integrals, (angle, row, column)."}},
          .outputs = {{"output", "The scan without stripes."}},
          .parameters = {declare::real("sigma", 5.0, {0.1, 250}, "More removes wider stripes.",
                                       "columns")},
          .derive = [](const InputSpecs& inputs, const Parameters&) {
            const ArraySpec& scan = scan_of(inputs);
            return Derivation{.outputs = {scan}, .mixed_axes = {0, 2}, .splits = {{"row", "row"}}};
          }};
}

}  // namespace lockstep::ct
