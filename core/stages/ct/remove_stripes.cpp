#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

Derivation derive_remove_stripes(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec scan = scan_of(inputs);
  return {.outputs = {scan},
          .splits = {{"row", "row"}, {"column", "column", parameters.integer("size") / 2}},
          .scratch = {.shared = 20 * scan.extent(0) * scan.extent(2)}};
}

StageExample remove_stripes_example(Draw& draw) {
  return {{{"input", any_scan(draw)}}, {{"size", draw.window}}};
}

}  // namespace

StageDeclaration remove_stripes() {
  return {.name = "remove_stripes",
          .summary = "Removes the stripes that become rings, by sorting.",
          .definition =
              "In each row's sinogram, sort every column along the angles (in IEEE 754 total\n"
              "order, with ties by index). Replace each value by the median of the `size`\n"
              "values of the same rank in the columns around it, with the border reflected (c\n"
              "b a | a b c). Then put it back at the angle that it came from.",
          .citations = {"Vo, Atwood and Drakopoulos (2018), Opt. Express 26, 28396"},
          .inputs = {scan_port()},
          .outputs = {{"output", "The scan without stripes."}},
          .parameters =
              {{.name = "size",
                .type = ParameterType::odd_integer,
                .default_value = Index{11},
                .least = 3,
                .most = 127,
                .unit = "columns",
                .help = "The median's width, which must be over twice that of the widest stripe."}},
          .comparison = {.rule = Comparison::Rule::exact},
          .float32_on_gpu = true,
          .example = remove_stripes_example,
          .derive = derive_remove_stripes};
}

}  // namespace lockstep::ct
