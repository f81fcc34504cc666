#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

StageExample scan_geometry_example(Draw& draw) {
  return {parallel_example(draw, 180).inputs, {{"beam", "parallel"}, {"pixel", 0.1}}};
}

}  // namespace

StageDeclaration scan_geometry() {
  return {.name = "scan_geometry",
          .summary = "Says where a scan's source and detector were.",
          .definition =
              "The values pass unchanged. The parameters that are set replace what the file\n"
              "says, and later stages read them from the scan. See ct.md for the conventions.",
          .inputs = {{"input", "A scan, (angle, row, column)."}},
          .outputs = {{"output", "The scan, with its geometry."}},
          .parameters = beam_parameters(),
          .comparison = {.rule = Comparison::Rule::exact},
          .elements = Elements::untouched,
          .float32_on_gpu = true,
          .example = scan_geometry_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            const ArraySpec scan = with_beam(scan_of(inputs), parameters);
            if (scan.attributes[attribute::geometry].empty())
              throw InputError(
                  "the scan does not say its beam; set beam to parallel, fan or cone, as in --set "
                  "geometry.beam=fan");
            return Derivation{.outputs = {scan}, .splits = leading_splits(scan, 2)};
          }};
}

}  // namespace lockstep::ct
