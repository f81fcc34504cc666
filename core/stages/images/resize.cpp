#include <algorithm>

#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/resampling.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::images {
namespace {

Derivation derive_resize(const InputSpecs& inputs, const Parameters& parameters) {
  const Warp warp = resize_warp(inputs, parameters);
  Derivation result = derive_warp(inputs.at("input"), warp, parameters);
  ArraySpec& output = result.outputs[0];
  const Shape lengths{warp.to.depth, warp.to.height, warp.to.width};
  for (int i = 3 - warp.to.dimensions; i < 3; ++i)
    output = resampled(output, output.rank() - 3 + i,
                       {warp.matrix[i][3], warp.matrix[i][i], lengths[i]});
  return result;
}

StageExample resize_example(Draw& draw) {
  return on_images(
      draw, {{"percent", draw.integer(30, 170)}, {"interpolation", any_interpolation(draw)}});
}

}  // namespace

Warp resize_warp(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  Shape lengths;
  if (parameters.has("shape")) {
    for (const std::string& digits : split(parameters.choice("shape"), 'x'))
      lengths.push_back(parse_integer(digits).value_or(0));
    if (lengths.size() < 2 || lengths.size() > 3 || std::ranges::min(lengths) < 1)
      throw InputError("shape must be like \"480x640\" or \"32x480x640\", not " +
                       parameters.choice("shape"));
  }
  const Volumes from = lengths.empty() ? volumes_of(spec, parameters)
                                       : volumes_of(spec, static_cast<int>(lengths.size()));
  const Shape before{from.depth, from.height, from.width};
  Shape after = before;
  Warp warp{from};
  for (int axis = 3 - from.dimensions; axis < 3; ++axis) {
    after[axis] =
        lengths.empty()
            ? std::max<Index>(1, (before[axis] * parameters.integer("percent") + 50) / 100)
            : lengths.end()[axis - 3];
    const double step = static_cast<double>(before[axis]) / static_cast<double>(after[axis]);
    warp.matrix[axis][axis] = step;
    warp.matrix[axis][3] = (step - 1) / 2;
  }
  warp.to = {from.count, after[0], after[1], after[2], from.dimensions};
  return warp;
}

StageDeclaration resize() {
  return interpolating(
      {.name = "resize",
       .summary = "Resamples each image or volume to another size.",
       .definition =
           "Along an axis that goes from length n to length m, out[i] is the input at\n"
           "(i + 1/2) n / m - 1/2, with the border `nearest`, as in scipy.ndimage.zoom\n"
           "with grid_mode. It does not smooth, so use `bin` or `gaussian` first to shrink\n"
           "by much.",
       .inputs = {images_port()},
       .parameters = {integer("percent", 50.0, {1, 1e4},
                              "The new size, as a percentage of each length."),
                      text("shape", "by percent",
                           "The new lengths, as in \"480x640\" or \"32x480x640\"."),
                      dimensions()},
       .comparison = {.ties =
                          [](const Array& input, const Parameters& parameters) {
                            return halfway_pixels(
                                input, resize_warp({{"input", input.spec()}}, parameters),
                                parameters);
                          }},
       .example = resize_example,
       .detector_change = same_on_flats,
       .derive = derive_resize});
}

}  // namespace lockstep::images
