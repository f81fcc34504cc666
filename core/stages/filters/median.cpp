#include "core/stages/filters/median.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/stages/filters/definitions.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::filters {
namespace {

StageExample median_example(Draw& draw) {
  StageExample example = on_images(draw, {{"size", draw.window}, {"border", any_border(draw)}});
  if (example.parameters["dimensions"] == ParameterValue(Index{3}))
    example.parameters["size"] = std::min<Index>(draw.window, 5);
  return example;
}

}  // namespace

Derivation derive_median(const InputSpecs& inputs, const Parameters& parameters,
                         Integers treatment) {
  const Index side = parameters.integer("size");
  Derivation derived = derive_filter(inputs, parameters, side / 2);
  derived.integers = treatment;
  // A selection network, of about n log^2 n comparisons, is run on the windows of 64 pixels.
  const Index window = side * side * (derived.mixed_axes.size() == 3 ? side : 1);
  const Index levels = std::bit_width(static_cast<std::uint64_t>(window));
  derived.scratch.shared = 8 * window * levels * levels;
  derived.scratch.per_thread += window * 64 * 4;
  return derived;
}

ParameterDeclaration window_size() {
  return odd_size("size", 3, {3, 15}, "The side of the window.");
}

StageDeclaration median() {
  return {.name = "median",
          .summary = "Takes the median of a square or cubic window.",
          .definition =
              "Each output pixel is the middle one of the values in the window centred on it,\n"
              "in IEEE 754 total order: -0 is below +0, and NaN lies beyond the infinity of\n"
              "its sign.",
          .inputs = {images::images_port()},
          .outputs = {{"output", "The filtered images."}},
          .parameters = {window_size(), border(), images::dimensions()},
          .comparison = {.rule = Comparison::Rule::exact},
          .example = median_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            return derive_median(inputs, parameters, Integers::ranked);
          }};
}

}  // namespace lockstep::filters
