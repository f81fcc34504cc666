#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/array/kspace.hpp"
#include "core/array/selection.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/resampling.hpp"
#include "core/stages/primitives/definitions.hpp"

namespace lockstep::images {
namespace {

/// The ranges that `select` keeps, and the axes that it names.
struct Kept {
  std::vector<SteppedRange> ranges;
  std::vector<int> named;
};

bool is_prescribed(const Parameters& parameters) {
  return parameters.has("select") && parameters.choice("select") == "prescribed";
}

/// The middle of each oversampled axis. An image's origin stays at the index N / 2.
Kept prescribed_part(const ArraySpec& spec, Kept kept) {
  for (int axis = 0; axis < spec.rank(); ++axis) {
    const std::string name = fmt::format("{}.{}", attribute::oversampling, spec.axes[axis].name);
    const double ratio = spec.attributes[AttributeKey<double>{name}].value_or(1);
    if (ratio <= 1) continue;
    const Index length =
        std::max<Index>(1, std::lround(static_cast<double>(spec.extent(axis)) / ratio));
    const Index from = spec.extent(axis) / 2 - length / 2;
    kept.ranges[axis] = {{from, from + length}};
    kept.named.push_back(axis);
  }
  return kept;
}

Kept kept_part(const ArraySpec& spec, const Parameters& parameters) {
  Kept kept;
  for (const Range& range : whole_box(spec)) kept.ranges.push_back({range});
  if (!parameters.has("select")) return kept;
  if (is_prescribed(parameters)) return prescribed_part(spec, kept);
  for (const std::string& part : split(parameters.choice("select"), ',')) {
    const Selection selection = Selection::parse(part, "select");
    const int axis = primitives::axis_named(spec, selection.axis);
    kept.named.push_back(axis);
    const Range range{selection.from, selection.to.value_or(spec.extent(axis))};
    kept.ranges[axis] = {range, selection.step};
    if (range.size() > 0 && range.to <= spec.extent(axis)) continue;
    throw InputError(
        fmt::format("{} is not a part of {} (the end is excluded)", part, describe(spec)));
  }
  return kept;
}

/// Flats have other leading axes than their scan, so the detector's are numbered from the end.
std::optional<Parameters> crop_of_flats(const ArraySpec& input, const Parameters& parameters) {
  if (input.rank() < 2) return std::nullopt;
  const std::vector<SteppedRange> ranges = kept_part(input, parameters).ranges;
  if (ranges.end()[-2].size() == input.extent(-2) && ranges.back().size() == input.extent(-1))
    return std::nullopt;
  const auto text_of = [&](int axis) {
    const auto [range, step] = ranges.end()[axis];
    return Selection{std::to_string(axis), range.from, range.to, "", step}.text();
  };
  return Parameters{{{"select", text_of(-2) + "," + text_of(-1)}}};
}

StageExample crop_example(Draw& draw) {
  StageExample example = on_images(draw, {});
  example.parameters.erase("dimensions");
  const ArraySpec& spec = example.inputs["input"].spec();
  example.parameters["select"] = fmt::format("y={}:,x=:{}", draw.integer(0, spec.extent(-2) - 1),
                                             draw.integer(1, spec.extent(-1)));
  return example;
}

}  // namespace

std::vector<AxisMap> crop_maps(const ArraySpec& spec, const Parameters& parameters) {
  std::vector<AxisMap> maps(spec.axes.size());
  std::ranges::transform(kept_part(spec, parameters).ranges, maps.begin(),
                         [](SteppedRange kept) { return AxisMap{kept.range.from, kept.step}; });
  return maps;
}

StageDeclaration crop() {
  return moving_elements(
      {.name = "crop",
       .summary = "Keeps a box of an array.",
       .definition =
           "Along each axis that `select` names, the output keeps the indices from FROM up\n"
           "to but not including TO, or every STEP-th of those. With \"prescribed\", it keeps\n"
           "the field of view that an MRI scan was meant to have, without its oversampling.",
       .inputs = {{"input", "Any array."}},
       .parameters = {text("select", "all", "The ranges to keep, as in \"y=10:200,x=:64:2\".")},
       .example = crop_example,
       .detector_change = crop_of_flats,
       .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
         const ArraySpec& spec = inputs.at("input");
         const Kept kept = kept_part(spec, parameters);
         ArraySpec output = picked(spec, kept.ranges);
         if (is_prescribed(parameters)) output.attributes.erase(attribute::oversampling);
         return Derivation{.outputs = {output}, .splits = splits_except(spec, kept.named)};
       }});
}

}  // namespace lockstep::images
