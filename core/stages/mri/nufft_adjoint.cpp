#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "core/stages/mri/noncartesian.hpp"

namespace lockstep::mri {
namespace {

StageExample nufft_adjoint_example(Draw& draw) {
  const Array trajectory = any_trajectory(draw);
  const ArraySpec& spec = trajectory.spec();
  Arrays inputs{{"input", draw.array(coils_for(draw, spec, sample_axes(spec)))},
                {"trajectory", trajectory}};
  if (draw.integer(0, 1) == 0) inputs["weights"] = any_weights(draw, spec);
  return {inputs, {}};
}

Derivation derive_nufft_adjoint(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& samples = inputs.at("input");
  const ArraySpec& trajectory = inputs.at("trajectory");
  const std::vector<Axis> last = sample_axes(trajectory);
  if (samples.axes.size() < last.size() ||
      !std::ranges::equal(std::span(samples.axes).last(last.size()), last, {}, &Axis::size,
                          &Axis::size))
    throw InputError(fmt::format(
        "its input, {}, must end in the samples of its trajectory, {}; arrange_samples reorders "
        "both",
        describe(samples), describe(trajectory)));
  check_weights(inputs, trajectory);
  ArraySpec images = space_for(trajectory, parameters).as(complex_of(samples.dtype));
  const int dimensions = images.rank();
  const std::vector<Axis> leading(samples.axes.begin(), samples.axes.end() - std::ssize(last));
  const bool clash = std::ranges::any_of(
      leading, [&](const Axis& axis) { return images.find_axis(axis.name).has_value(); });
  images.axes.insert(images.axes.begin(), leading.begin(), leading.end());
  for (std::size_t axis = 0; clash && axis < leading.size(); ++axis)
    images.axes[axis] = unnamed_axes(images.shape())[axis];
  for (const auto& [name, value] : samples.attributes.entries()) {
    if (name.starts_with("time.")) images.attributes.set(name, value);
  }
  return {.outputs = {images},
          .mixed_axes = last_axes(images, dimensions),
          .scratch = nufft_scratch(sampling_of(images, trajectory), 0)};
}

}  // namespace

StageDeclaration nufft_adjoint() {
  return gridding(
      {.name = "nufft_adjoint",
       .summary = "Grids samples along any trajectory into images, by the exact adjoint of nufft.",
       .definition =
           "A pixel at r is the sum over the samples of w input exp(2 pi i k r), with no\n"
           "further scale. With the weights of `density_compensation`, that is about the\n"
           "inverse of `nufft`.",
       .inputs = {{"input", "Samples, whose last axes are those of the trajectory."},
                  trajectory_port(),
                  weights_port()},
       .outputs = {{"output", "The complex images."}},
       .parameters = {image_size()},
       .example = nufft_adjoint_example,
       .derive = derive_nufft_adjoint});
}

}  // namespace lockstep::mri
