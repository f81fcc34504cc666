#include <fmt/format.h>

#include "core/array/regrid.hpp"
#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stages/images/stages.hpp"

namespace lockstep::images {
namespace {

std::optional<int> mixed_axis(const ArraySpec& spec, const Parameters& parameters) {
  if (!parameters.has("channel")) return spec.find_axis("sample");
  const auto axis = spec.find_axis(spec.find_axis("c") ? "c" : "sample");
  if (!axis || parameters.integer("channel") >= spec.extent(*axis))
    throw InputError(fmt::format("{} has no channel {}; they count from 0", describe(spec),
                                 parameters.integer("channel")));
  return axis;
}

}  // namespace

GreyMix grey_mix(const ArraySpec& spec, const Parameters& parameters) {
  const auto axis = mixed_axis(spec, parameters);
  if (!axis) return {.inner = spec.size()};
  const Index length = spec.extent(*axis);
  GreyMix mix{spec.size() / (length * spec.stride(*axis)), length, spec.stride(*axis), 0,
              length >= 3 ? 3 : 1};
  if (parameters.has("channel"))
    std::tie(mix.first, mix.count) = std::pair(parameters.integer("channel"), 1);
  return mix;
}

StageDeclaration to_grey() {
  return {.name = "to_grey",
          .summary = "Makes a colour picture grey, or picks one channel.",
          .definition =
              "The mean of red, green and blue along the axis `sample`, with any alpha left out; "
              "or else the\n"
              "`channel` that is named. An array with neither passes unchanged.",
          .inputs = {images_port()},
          .outputs = {{"output", "The same, without that axis."}},
          .parameters = {declare::integer("channel", "none", {0},
                                          "Of the axis c, or else of the colours; from 0.")},
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            const ArraySpec& spec = inputs.at("input");
            const auto axis = mixed_axis(spec, parameters);
            if (!axis)
              return Derivation{.outputs = {spec}, .splits = leading_splits(spec, spec.rank())};
            return Derivation{.outputs = {without_axis(spec, *axis)},
                              .splits = splits_except(spec, {*axis})};
          }};
}

}  // namespace lockstep::images
