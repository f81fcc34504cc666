#include "core/api/inputs/kernels.hpp"

#include <algorithm>

namespace lockstep::io {

bool is_kernel(const Pipeline& pipeline, const std::string& input) {
  return std::ranges::any_of(pipeline.stages, [&](const StageDefinition& stage) {
    const std::string port = stage.declaration->name.ends_with("convolve") ? "weights" : "psf";
    const auto wire = stage.inputs.find(port);
    return find_named(stage.declaration->inputs, port) &&
           (wire == stage.inputs.end() ? port : wire->second.source) == input;
  });
}

Selection for_kernel(Selection selection, const ArraySpec& kernel) {
  const auto axis = kernel.find_axis(selection.axis);
  if (!axis || (selection.axis != "z" && selection.axis != "y" && selection.axis != "x"))
    return selection;
  selection.from = kernel.extent(*axis) / 2 % selection.step;
  selection.to.reset();
  return selection;
}

}  // namespace lockstep::io
