#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::images {
namespace {

Derivation derive_drift(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  const Volumes shape = volumes_of(spec, parameters);
  if (spec.rank() <= shape.dimensions || shape.count != spec.extent(0)) {
    throw InputError(
        fmt::format("it takes one series of frames, but its input is {}; crop picks one channel, "
                    "and dimensions = 3 takes volumes",
                    describe(spec)));
  }
  Names columns{"z", "y", "x"};
  if (shape.dimensions == 2) columns.erase(columns.begin());
  Attributes attributes = spec.attributes.only({attribute::angles.name, "time"});
  attributes.set(attribute::unit, "pixels");
  attributes.set(attribute::columns, columns);
  return {
      .outputs = {{DType::float32, {spec.axes[0], {"component", shape.dimensions}}, attributes}},
      .mixed_axes = {0, 1},
      .scratch = transform_scratch(shape.longest(), 50 * shape.voxels())};
}

/// The frames are shifted copies of one picture, since unrelated frames have no shift to find.
StageExample find_drift_example(Draw& draw) {
  const Index frames = draw.integer(2, 4);
  const Index height = 24 + draw.size(60);
  const Index width = 24 + draw.size(100);
  const Array scene = draw.plain(image_spec({height + 8, width + 8}), 0, draw.scale());
  const Array series = array_from(image_spec({frames, height, width}, draw.dtype), [&](Index i) {
    const Index frame = i / (height * width);
    return scene.at((i / width % height + frame) * (width + 8) + i % width + 6 - 2 * frame);
  });
  return {{{"input", series}}, {{"reference", draw.one_of({"first", "previous"})}}};
}

}  // namespace

StageDeclaration find_drift() {
  return {.name = "find_drift",
          .summary = "Measures how far each frame of a series has moved, by phase correlation.",
          .definition = fmt::format(
              "Each frame, less its mean, is multiplied by sin^2(pi (i + 1/2) / n) along each\n"
              "axis and transformed. With C its spectrum times the conjugate of the reference\n"
              "frame's, C / (|C| + {} mean |C|) is transformed back and blurred by a Gaussian\n"
              "of {} pixels.\n"
              "The shift is the position of the greatest value. It is refined along each axis\n"
              "by a parabola through the logarithms of three values, each of which counts as\n"
              "at least a thousandth of the greatest. Shifts that are measured from the\n"
              "previous frame are added up.",
              drift_noise_floor, drift_peak_width),
          .citations = {"Kuglin and Hines (1975), Proc. IEEE Conf. Cybernetics and Society, 163"},
          .inputs = {{"input", "Frames along the first axis."}},
          .outputs =
              {{"shifts",
                "The shift of each frame, as a row of y and x, or of z, y and x. The first is 0."}},
          .parameters = {choice("reference", {"first", "previous"},
                                "The frame to measure from; previous suits a scene that changes."),
                         dimensions()},
          .comparison = {.transform = true, .nudges = 4},
          .example = find_drift_example,
          .derive = derive_drift};
}

}  // namespace lockstep::images
