#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"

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

StageExample to_grey_example(Draw& draw) {
  return {{{"input", draw.array({.axes = {{"sample", draw.integer(2, 4)},
                                          {"y", draw.size(90)},
                                          {"x", draw.size(200)}}})}},
          {}};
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
  return {
      .name = "to_grey",
      .summary = "Makes a colour picture grey, or picks one channel.",
      .definition =
          "The output is the mean of red, green and blue along the axis `sample`, with\n"
          "any alpha left out. If `channel` is given, it is that channel instead. With\n"
          "neither colours nor a `channel`, the array passes unchanged.",
      .inputs = {images_port()},
      .outputs = {{"output", "The images without their axis of colours or channels."}},
      .parameters = {integer(
          "channel", "none", {0},
          "The channel to pick, counted from 0 along the axis c, or else along the colours.")},
      .example = to_grey_example,
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        const ArraySpec& spec = inputs.at("input");
        const auto axis = mixed_axis(spec, parameters);
        if (!axis) {
          const bool like_colours =
              spec.rank() >= 3 && (spec.extent(-1) == 3 || spec.extent(-1) == 4);
          return Derivation{
              .outputs = {spec},
              .splits = leading_splits(spec, spec.rank()),
              .warnings = Names(
                  like_colours ? 1 : 0,
                  "it has no colours to mix; if its last axis holds them, name that axis sample")};
        }
        return Derivation{.outputs = {without_axis(spec, *axis)},
                          .splits = splits_except(spec, {*axis})};
      }};
}

}  // namespace lockstep::images
