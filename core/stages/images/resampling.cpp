#include "core/stages/images/resampling.hpp"

#include "core/array/make.hpp"

namespace lockstep::images {

StageDeclaration moving_elements(StageDeclaration stage) {
  stage.outputs = {{"output", "The result, which has the input's type."}};
  stage.comparison.rule = Comparison::Rule::exact;
  stage.elements = Elements::untouched;
  return stage;
}

Derivation derive_resampled(const ArraySpec& spec, const Volumes& shape,
                            const std::function<Resampling(Index)>& along) {
  Derivation result = derive_by_volume(spec, shape);
  for (const int axis : result.mixed_axes)
    result.outputs[0] = resampled(result.outputs[0], axis, along(spec.extent(axis)));
  return result;
}

StageDeclaration interpolating(StageDeclaration stage) {
  stage.outputs = {{"output", "The resampled images."}};
  stage.parameters.push_back(choice("interpolation", {"linear", "nearest"},
                                    "How values between pixels are found. Positions are computed "
                                    "in float64, and nearest rounds halves up."));
  stage.comparison.interpolated_axes = 3;

  return stage;
}

Derivation derive_warp(const ArraySpec& spec, const Warp& warp, const Parameters& parameters) {
  Derivation result = derive_by_volume(spec, warp.from);
  if (parameters.choice("interpolation") == "nearest") result.integers = Integers::ranked;
  return result;
}

Array halfway_pixels(const Array& input, const Warp& warp, const Parameters& parameters) {
  Array moves(resized(input.spec(), warp.to).as(DType::float64));
  if (parameters.choice("interpolation") != "nearest") return moves;
  double largest = 0;
  for (const double value : values_of(input))
    largest = std::max(largest, std::isfinite(value) ? std::abs(value) : 0);
  const double rounding =
      2 * (input.spec().dtype == DType::float64 ? 0x1p-52 : 0x1p-23) *
      static_cast<double>(std::max({warp.from.depth, warp.from.height, warp.from.width}));
  const auto out = moves.writable<double>();
  for (const auto& weights : warp.matrix) {
    // Weights of a few bits give exact positions, whose halves go as the definition says.
    if (std::ranges::all_of(weights, [](double weight) { return std::fmod(weight, 0x1p-8) == 0; }))
      continue;
    for (Index i = 0; i < moves.size(); ++i) {
      const Index row = i / warp.to.width;
      const Index z = row / warp.to.height % warp.to.depth;
      const double place = weights[0] * static_cast<double>(z) +
                           weights[1] * static_cast<double>(row % warp.to.height) +
                           weights[2] * static_cast<double>(i % warp.to.width) + weights[3];
      if (std::abs(place - std::floor(place) - 0.5) < rounding) out[i] = 2 * largest;
    }
  }
  return moves;
}

std::optional<Parameters> same_on_flats(const ArraySpec& /*input*/, const Parameters& parameters) {
  return parameters;
}

std::string any_interpolation(Draw& draw) { return draw.one_of({"linear", "linear", "nearest"}); }

}  // namespace lockstep::images
