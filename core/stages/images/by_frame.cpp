#include "core/stages/images/by_frame.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/stage/declare.hpp"

namespace lockstep::images {
namespace {

/// The leading axes that number the frames, or none if there is just one frame.
std::vector<Axis> frame_axes(const ArraySpec& spec) {
  ArraySpec frames;
  for (const Axis& axis : spec.axes) {
    if (frames.rank() + 2 >= spec.rank() ||
        (axis.name != "t" && axis.name != "frame" && axis.name != "c"))
      break;
    frames.axes.push_back(axis);
  }
  return frames.size() > 1 ? frames.axes : std::vector<Axis>();
}

}  // namespace

ParameterDeclaration scope() {
  return declare::added(
      declare::choice("scope", {"frame", "array"},
                      "Whether each time point and channel is treated separately. A measure is of "
                      "the whole array anyway if the stage that reads it takes only one number."),
      "array");
}

Port by_frame(const std::string& parameter) {
  return {parameter + "_by_frame",
          fmt::format("The value of `{}` for each frame. It is wired automatically if that "
                      "parameter refers to a number for each frame.",
                      parameter),
          true, Port::Role::given};
}

Derivation derive_measure(const ArraySpec& spec, const Parameters& parameters, DType type) {
  if (parameters.choice("scope") == "frame") return {.outputs = {{type, frame_axes(spec), {}}}};
  Derivation derived{.outputs = {declare::scalar(type)}};
  if (const Axis* channels = find_named(spec.axes, "c"); channels && channels->size > 1)
    derived.warnings = {"it gives one value for all channels; --select c=0:1 takes one by itself"};
  return derived;
}

void require_frames_fit(const InputSpecs& inputs, const std::string& parameter) {
  const auto numbers = inputs.find(parameter + "_by_frame");
  if (numbers == inputs.end()) return;
  const Shape frames = numbers->second.shape();
  const Shape whole = inputs.at("input").shape();
  if (frames.size() + 2 > whole.size() || !std::equal(frames.begin(), frames.end(), whole.begin()))
    throw InputError(fmt::format("its {} is {}, which is not a number for each frame of {}",
                                 parameter, describe(numbers->second),
                                 describe(inputs.at("input"))));
}

FrameCalls::FrameCalls(const Call& whole, const InputSpecs& inputs) {
  constexpr std::string_view ending = "_by_frame";
  std::size_t axes = 0;
  if (whole.parameters.has("scope") && whole.parameters.choice("scope") == "frame")
    axes = frame_axes(inputs.at("input")).size();
  for (const auto& [port, spec] : inputs) {
    if (!port.ends_with(ending)) continue;
    parameter = port.substr(0, port.size() - ending.size());
    axes = spec.axes.size();
  }
  if (axes == 0 && parameter.empty()) return;
  input = inputs.at("input");
  call = whole;
  count = 1;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    count *= std::exchange(input.axes[axis].size, 1);
    call.outputs[0].axes[axis].size = 1;
  }
}

}  // namespace lockstep::images
