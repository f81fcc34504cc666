#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/mri/coil_mixing.hpp"
#include "core/stages/mri/kspace.hpp"

namespace lockstep::mri {
namespace {

/// The coils differ in strength, so that their components are well apart.
StageExample compress_coils_example(Draw& draw) {
  ArraySpec spec = any_kspace(draw, 4, draw.integer(1, 3), 40);
  spec.axes[0].name = draw.one_of({"t", "slice"});
  spec.axes[1].size += draw.integer(0, 4);
  const Array even = draw.plain(spec, -1, 2);
  const Array uneven = array_from(even.spec(), [&, parts = parts_of(even)](Index i) {
    const Index coil = i / 2 / spec.stride(1) % spec.extent(1);
    return draw.scale() * parts.at(i) * std::pow(0.7, coil);
  });
  const ParameterValues parameters{{"coils", draw.integer(1, 5)}};
  if (draw.integer(0, 1) == 0) return {{{"input", uneven}}, parameters};
  return {{{"input", draw.array(spec)}, {"basis", uneven}}, parameters};
}

Derivation derive_compressed(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  const ArraySpec& basis = inputs.contains("basis") ? inputs.at("basis") : spec;
  const Index coils = coil_lines(spec).length;
  if (coil_lines(basis).length != coils || slices_of(basis) != slices_of(spec))
    throw InputError(fmt::format("its basis, {}, must have the slices and coils of its input, {}",
                                 describe(basis), describe(spec)));
  ArraySpec result = spec.as(complex_of(spec.dtype));
  const int axis = spec.find_axis("coil").value_or(0);
  result.axes[axis].size = std::min(coils, parameters.integer("coils"));
  return {.outputs = {result},
          .mixed_axes = {axis},
          .scratch = {.shared = 8 * (spec.size() + basis.size() + result.size()) +
                                (128 + 16 * slices_of(spec)) * coils * coils}};
}

}  // namespace

StageDeclaration compress_coils() {
  return {
      .name = "compress_coils",
      .summary = "Combines many coils into the few that hold most of the signal.",
      .definition =
          "For each slice, U holds the leading eigenvectors of the sum of b b' over the\n"
          "vectors b of the basis's coils. Each is turned so that its largest entry is\n"
          "positive. Each vector of the input's coils is multiplied by U'. Maps that a\n"
          "later stage reads beside the result are combined in the same way.",
      .citations = {"Huang, Vijayakumar, Li, Hertel and Duensing (2008), Magn. Reson. Imaging "
                    "26, 133"},
      .inputs = {{"input", "K-space, images or maps with an axis coil."},
                 {"basis", "The data whose components are used, if not the input.", true}},
      .outputs = {{"output", "The same, of the virtual coils, strongest first."}},
      .parameters = {integer("coils", 12.0, {1, 1024}, "The greatest number of coils to keep.")},
      .elements = Elements::complex,
      .float32_on_gpu = true,
      .example = compress_coils_example,
      .derive = derive_compressed};
}

}  // namespace lockstep::mri
