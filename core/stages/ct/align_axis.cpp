#include "core/stages/ct/align_axis.hpp"

#include <algorithm>
#include <cmath>

#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

Derivation derive_aligned(const InputSpecs& inputs, const Parameters& parameters) {
  ArraySpec scan = scan_of(inputs);
  const double sense = parameters.real("sense");
  if (std::abs(sense) != 1) throw InputError("sense must be 1 or -1");
  Numbers angles = scan.attributes[attribute::angles];
  for (double& angle : angles) angle *= sense;
  scan.attributes.set(attribute::angles, angles);
  Index overlap = 0;
  if (const double tilt = parameters.real("tilt") * degree; tilt != 0) {
    const Beam beam = beam_of(scan, parameters);
    if (beam.curved)
      throw InputError("the views of a curved detector cannot be turned, so tilt must be 0");
    const auto further = [&](int axis, double pivot) {
      return std::max(pivot, static_cast<double>(scan.extent(axis)) - pivot);
    };
    overlap = 2 + std::llround(std::abs(std::sin(tilt)) * further(2, beam.center) * beam.pixel /
                                   beam.pixel_height +
                               (1 - std::cos(tilt)) * further(1, beam.center_row));
  }
  return {.outputs = {scan},
          .mixed_axes = {1, 2},
          .splits = {{"row", "row", overlap}, {"angle", "angle"}}};
}

StageExample align_axis_example(Draw& draw) {
  ArraySpec scan = beam_scan(draw, {"cone"}, 3, 3 + draw.size(100));
  scan.attributes.erase(attribute::detector_shape);
  return {{{"input", draw.array(scan)}}, {{"tilt", draw.real(-4, 4)}, {"sense", -1.0}}};
}

}  // namespace

ParameterDeclaration tilt_parameter() {
  return real("tilt", 0.0, {-45, 45},
              "How far the axis leans, towards later columns in later rows.", "degrees");
}

LeaningAxis::LeaningAxis(const Call& call)
    : first_row(call.region.offset[1]), tilt(call.parameters.real("tilt") * degree) {
  const Beam beam = beam_of(call.region.whole, call.parameters);
  center = beam.center;
  center_row = beam.center_row;
  aspect = beam.pixel_height / beam.pixel;
}

double LeaningAxis::column_in(Index row) const {
  return center + std::tan(tilt) * aspect * (static_cast<double>(first_row + row) - center_row);
}

StageDeclaration align_axis() {
  return {.name = "align_axis",
          .summary = "Turns each view so that the rotation axis is upright, and sets its sense.",
          .definition =
              "With u and v the distances from `center` and from the central row, and t the\n"
              "tilt, the output at (u, v) is the input at\n"
              "  (u cos t + v sin t, v cos t - u sin t),\n"
              "interpolated bilinearly, with the nearest value beyond the detector. With no\n"
              "tilt the values pass unchanged. The angles are multiplied by `sense`.",
          .inputs = {{"input", "A scan, (angle, row, column)."}},
          .outputs = {{"output", "The scan, with its axis along a column."}},
          .parameters = {center_parameter(), tilt_parameter(),
                         real("sense", 1.0, {-1, 1},
                              "The sense of rotation: -1 if the sample turned against its recorded "
                              "angles, and otherwise 1.")},
          .comparison = {.interpolated_axes = 2},
          .float32_on_gpu = true,
          .example = align_axis_example,
          .derive = derive_aligned};
}

}  // namespace lockstep::ct
