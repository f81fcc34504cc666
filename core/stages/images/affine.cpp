#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/filters/definitions.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/resampling.hpp"

namespace lockstep::images {
namespace {

Warp by_matrix(const ArraySpec& spec, const std::string& written) {
  const Names cells = split(written, ',');
  const int rank = cells.size() == 6 ? 2 : 3;
  const auto is_number = [](const std::string& cell) {
    return std::abs(parse_number(cell).value_or(NAN)) < 1e12;
  };
  if (std::ssize(cells) != Index{rank} * (rank + 1) || !std::ranges::all_of(cells, is_number))
    throw InputError("matrix must be 6 numbers, or 12 for volumes, with commas between; not " +
                     written);
  Warp warp{volumes_of(spec, rank), volumes_of(spec, rank)};
  for (int i = 0; i < std::ssize(cells); ++i)
    warp.matrix[3 - rank + i / (rank + 1)][3 - rank + i % (rank + 1)] =
        parse_number(cells[i]).value_or(0);
  return warp;
}

Warp by_rotation(const ArraySpec& spec, const Parameters& parameters) {
  Warp warp{volumes_of(spec, 2), volumes_of(spec, 2)};
  const double angle = parameters.real("degrees") * std::numbers::pi / 180;
  const double cosine = std::cos(angle) / parameters.real("zoom");
  const double sine = std::sin(angle) / parameters.real("zoom");
  const double middle_y = static_cast<double>(warp.from.height - 1) / 2;
  const double middle_x = static_cast<double>(warp.from.width - 1) / 2;
  const double y = middle_y + parameters.real("shift_y");
  const double x = middle_x + parameters.real("shift_x");
  warp.matrix[1] = {0, cosine, sine, middle_y - cosine * y - sine * x};
  warp.matrix[2] = {0, -sine, cosine, middle_x + sine * y - cosine * x};
  return warp;
}

StageExample affine_example(Draw& draw) {
  ParameterValues parameters{{"border", any_border(draw)},
                             {"interpolation", any_interpolation(draw)}};
  if (draw.integer(0, 2) == 0) {
    parameters["matrix"] =
        fmt::format("0.9,0.1,0,{},0.2,1,0.1,-2,0,-0.3,1.1,0.5", draw.real(-1, 1));
  } else {
    parameters.insert({{"degrees", draw.real(-180, 180)},
                       {"zoom", draw.real(0.5, 2)},
                       {"shift_x", draw.real(-9, 9)}});
  }
  return {{{"input", draw.images()}}, parameters};
}

}  // namespace

Warp affine_warp(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  if (!parameters.has("matrix")) return by_rotation(spec, parameters);
  if (parameters.real("degrees") != 0 || parameters.real("zoom") != 1 ||
      parameters.real("shift_y") != 0 || parameters.real("shift_x") != 0)
    throw InputError("it takes either matrix, or degrees, zoom and shifts");
  return by_matrix(spec, parameters.choice("matrix"));
}

StageDeclaration affine() {
  return interpolating(
      {.name = "affine",
       .summary = "Turns, scales, shears or shifts each image or volume.",
       .definition =
           "out[p] = input at A p + b, as in scipy.ndimage.affine_transform (whose borders\n"
           "grid-wrap and grid-constant are wrap and constant here). Without `matrix`,\n"
           "each image is turned and enlarged about its middle, and then shifted.",
       .inputs = {images_port()},
       .parameters =
           {real("degrees", 0.0, {-3600, 3600},
                 "The rotation, anticlockwise with row 0 at the top."),
            real("zoom", 1.0, {1e-3, 1e3}, "The enlargement."),
            real("shift_y", 0.0, {-1e6, 1e6}, "The shift downwards.", "pixels"),
            real("shift_x", 0.0, {-1e6, 1e6}, "The shift to the right.", "pixels"),
            text(
                "matrix", "from the above",
                "The transform, as each row of A followed by its b: 6 numbers, or 12 for volumes."),
            filters::border("constant")},
       .comparison = {.ties =
                          [](const Array& input, const Parameters& parameters) {
                            return halfway_pixels(
                                input, affine_warp({{"input", input.spec()}}, parameters),
                                parameters);
                          }},
       .example = affine_example,
       .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
         return derive_warp(inputs.at("input"), affine_warp(inputs, parameters), parameters);
       }});
}

}  // namespace lockstep::images
