#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "core/array/array.hpp"
#include "core/array/selection.hpp"
#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stages/filters/stages.hpp"
#include "core/stages/images/stages.hpp"
#include "core/stages/primitives/stages.hpp"

namespace lockstep::images {
namespace {

using namespace declare;

/// A box, and the axes that the selection names.
struct Kept {
  Box box;
  std::vector<int> named;
};

Kept kept_part(const ArraySpec& spec, const Parameters& parameters) {
  Box box = whole_box(spec);
  if (!parameters.has("select")) return {box};
  std::vector<int> named;
  for (const std::string& part : split(parameters.choice("select"), ',')) {
    const Selection selection = Selection::parse(part, "select");
    const int axis = primitives::axis_named(spec, selection.axis);
    named.push_back(axis);
    box[axis] = {selection.from, selection.to.value_or(spec.extent(axis))};
    if (box[axis].size() > 0 && box[axis].to <= spec.extent(axis)) continue;
    throw InputError(
        fmt::format("{} is not a part of {} (the end is excluded)", part, describe(spec)));
  }
  return {box, named};
}

StageDeclaration moving_elements(StageDeclaration stage) {
  stage.outputs = {{"output", "Of the input's type."}};
  stage.comparison.rule = Comparison::Rule::exact;
  stage.elements = Elements::untouched;
  return stage;
}

/// `along` gives the resampling of an axis of the images or volumes, from its length.
Derivation derive_resampled(const ArraySpec& spec, const Volumes& shape,
                            const std::function<Resampling(Index)>& along) {
  Derivation result = derive_by_volume(spec, shape);
  for (const int axis : result.mixed_axes)
    result.outputs[0] = resampled(result.outputs[0], axis, along(spec.extent(axis)));
  return result;
}

StageDeclaration crop_stage() {
  return moving_elements(
      {.name = "crop",
       .summary = "Keeps a box of an array.",
       .definition = "Along each axis that `select` names, the indices from FROM up to but not "
                     "including TO.",
       .inputs = {{"input", "Any array."}},
       .parameters = {text("select", "all", "Ranges, as in \"y=10:200,x=:64\".")},
       .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
         const ArraySpec& spec = inputs.at("input");
         const Kept kept = kept_part(spec, parameters);
         return Derivation{.outputs = {crop(spec, kept.box)},
                           .splits = splits_except(spec, kept.named)};
       }});
}

StageDeclaration pad() {
  return moving_elements(
      {.name = "pad",
       .summary = "Adds a margin around each image or volume.",
       .definition = "out[i] = input[i - width] along each of the last axes.",
       .inputs = {images_port()},
       .parameters = {integer("width", 16.0, {0, 1e5}, "Of the margin on each side.", "pixels"),
                      filters::border(), dimensions()},
       .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
         const Index width = parameters.integer("width");
         return derive_resampled(
             inputs.at("input"), volumes_of(inputs.at("input"), parameters), [&](Index size) {
               return Resampling{-static_cast<double>(width), 1, size + 2 * width};
             });
       }});
}

StageDeclaration flip() {
  return moving_elements({.name = "flip",
                          .summary = "Reverses an axis.",
                          .definition = "out[i] = input[length - 1 - i] along the axis.",
                          .inputs = {{"input", "Any array."}},
                          .parameters = {{.name = "axis",
                                          .type = ParameterType::text,
                                          .default_value = "-1",
                                          .help = "An axis's name or number (-1 is the last)."}},
                          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
                            const ArraySpec& spec = inputs.at("input");
                            const int axis =
                                primitives::axis_named(spec, parameters.choice("axis"));
                            const Resampling reversed{static_cast<double>(spec.extent(axis) - 1),
                                                      -1, spec.extent(axis)};
                            return Derivation{.outputs = {resampled(spec, axis, reversed)},
                                              .splits = splits_except(spec, {axis})};
                          }});
}

Derivation derive_bin(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  const Index factor = parameters.integer("factor");
  const Volumes shape = volumes_of(spec, parameters);
  if (std::min({shape.dimensions == 3 ? shape.depth : factor, shape.height, shape.width}) < factor)
    throw InputError(fmt::format("{} is smaller than one bin of {}", describe(spec), factor));
  const auto step = static_cast<double>(factor);
  return derive_resampled(
      spec, shape, [&](Index size) { return Resampling{(step - 1) / 2, step, size / factor}; });
}

StageDeclaration bin() {
  return {.name = "bin",
          .summary = "Combines neighbouring pixels into larger ones.",
          .definition =
              "The mean or sum of each square or cube of `factor` pixels a side. What is "
              "left over at the far\nedges is dropped.",
          .inputs = {images_port()},
          .outputs = {{"output", "The smaller images."}},
          .parameters = {integer("factor", 2.0, {1, 1000}, "The side of a bin.", "pixels"),
                         choice("op", {"mean", "sum"}, "What to take."), dimensions()},
          .derive = derive_bin};
}

Warp resizing(const ArraySpec& spec, const Parameters& parameters) {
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

Warp turning(const ArraySpec& spec, const Parameters& parameters) {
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

Warp shifting(const ArraySpec& spec, const ArraySpec& shifts) {
  const int rank = shifts.rank() == 2 ? static_cast<int>(shifts.extent(1)) : 0;
  if (rank < 2 || rank > 3 || spec.rank() <= rank || shifts.extent(0) != spec.extent(0)) {
    throw InputError(fmt::format(
        "its shifts, {}, must have a row of y and x, or of z, y and x, for each frame of {}",
        describe(shifts), describe(spec)));
  }
  Warp warp{volumes_of(spec, rank), volumes_of(spec, rank)};
  warp.volumes_per_shift = warp.from.count / spec.extent(0);
  return warp;
}

StageDeclaration warping(StageDeclaration stage) {
  stage.outputs = {{"output", "The resampled images."}};
  stage.parameters.push_back(
      choice("interpolation", {"linear", "nearest"},
             "Positions are worked out in float64; nearest rounds halves up."));
  stage.derive = [kind = stage.name](const InputSpecs& inputs, const Parameters& parameters) {
    const Warp warp = warp_of(kind, inputs, parameters);
    Derivation result = derive_by_volume(inputs.at("input"), warp.from);
    if (kind == "undo_drift") result.splits.clear();
    if (parameters.choice("interpolation") == "nearest") result.integers = Integers::ranked;
    ArraySpec& output = result.outputs[0];
    const Shape lengths{warp.to.depth, warp.to.height, warp.to.width};
    for (int i = 3 - warp.to.dimensions; kind == "resize" && i < 3; ++i)
      output = resampled(output, output.rank() - 3 + i,
                         {warp.matrix[i][3], warp.matrix[i][i], lengths[i]});
    return result;
  };
  return stage;
}

StageDeclaration resize() {
  return warping({.name = "resize",
                  .summary = "Resamples each image or volume to another size.",
                  .definition = "out[i] = input at (i + 1/2) n / m - 1/2 along an axis that goes "
                                "from length n to m, with\n"
                                "the nearest border: scipy.ndimage.zoom with grid_mode. It does "
                                "not smooth; to shrink by\n"
                                "much, use `bin` or `gaussian` first.",
                  .inputs = {images_port()},
                  .parameters = {integer("percent", 50.0, {1, 1e4}, "Of each length."),
                                 text("shape", "by percent",
                                      "The new lengths, as in \"480x640\" or \"32x480x640\"."),
                                 dimensions()}});
}

StageDeclaration affine() {
  return warping(
      {.name = "affine",
       .summary = "Turns, scales, shears or shifts each image or volume.",
       .definition = "out[p] = input at A p + b, as in scipy.ndimage.affine_transform (whose "
                     "borders grid-wrap\n"
                     "and grid-constant are wrap and constant here). Without `matrix`, each image "
                     "is turned and\n"
                     "enlarged about its middle, and then shifted.",
       .inputs = {images_port()},
       .parameters = {real("degrees", 0.0, {-3600, 3600}, "Anticlockwise, with row 0 at the top."),
                      real("zoom", 1.0, {1e-3, 1e3}, "The enlargement."),
                      real("shift_y", 0.0, {-1e6, 1e6}, "Downwards.", "pixels"),
                      real("shift_x", 0.0, {-1e6, 1e6}, "To the right.", "pixels"),
                      text("matrix", "from the above",
                           "Each row of A and then its b: 6 numbers, or 12 for volumes."),
                      filters::border("constant")}});
}

Derivation derive_drift(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  const Volumes shape = volumes_of(spec, parameters);
  if (spec.rank() <= shape.dimensions || shape.count != spec.extent(0)) {
    throw InputError(fmt::format(
        "it takes one series of frames, but its input is {}; crop picks one channel, and "
        "dimensions = 3 takes volumes",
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

StageDeclaration find_drift() {
  return {.name = "find_drift",
          .summary = "Measures how far each frame of a series has moved, by phase correlation.",
          .definition = fmt::format(
              "Each frame, less its mean, is multiplied by sin^2(pi (i + 1/2) / n) along each axis "
              "and\n"
              "transformed. With C its spectrum times the conjugate of the reference frame's,\n"
              "C / (|C| + {} mean |C|) is transformed back and blurred by a Gaussian of {} pixels. "
              "The\n"
              "shift is the place of the greatest value, refined along each axis by a parabola "
              "through\n"
              "the logarithms of three values, each at least a thousandth of the greatest. Shifts "
              "from\n"
              "the previous frame add up.",
              drift_noise_floor, drift_peak_width),
          .inputs = {{"input", "Frames along the first axis."}},
          .outputs = {{"shifts", "A row for each frame; the first is 0."}},
          .parameters = {choice("reference", {"first", "previous"},
                                "The frame to measure from; previous suits a scene that changes."),
                         dimensions()},
          .comparison = {.transform = true, .nudges = 4},
          .derive = derive_drift};
}

StageDeclaration undo_drift() {
  return warping(
      {.name = "undo_drift",
       .summary = "Moves each frame back by its shift.",
       .definition = "out[t, p] = input[t] at p + shifts[t], in every channel.",
       .inputs = {{"input", "Frames along the first axis."}, {"shifts", "From `find_drift`."}},
       .parameters = {filters::border("nearest")}});
}

}  // namespace

std::vector<AxisMap> axis_maps(const std::string& kind, const ArraySpec& spec,
                               const Parameters& parameters) {
  std::vector<AxisMap> maps(spec.axes.size());
  if (kind == "crop") {
    std::ranges::transform(kept_part(spec, parameters).box, maps.begin(),
                           [](Range range) { return AxisMap{range.from}; });
  } else if (kind == "flip") {
    const int axis = primitives::axis_named(spec, parameters.choice("axis"));
    maps[axis] = {spec.extent(axis) - 1, -1};
  } else {
    for (const int axis : last_axes(spec, volumes_of(spec, parameters).dimensions))
      maps[axis].first = -parameters.integer("width");
  }
  return maps;
}

Warp warp_of(const std::string& kind, const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  if (kind == "resize") return resizing(spec, parameters);
  if (kind == "undo_drift") return shifting(spec, inputs.at("shifts"));
  if (!parameters.has("matrix")) return turning(spec, parameters);
  if (parameters.real("degrees") != 0 || parameters.real("zoom") != 1 ||
      parameters.real("shift_y") != 0 || parameters.real("shift_x") != 0)
    throw InputError("it takes either matrix, or degrees, zoom and shifts");
  return by_matrix(spec, parameters.choice("matrix"));
}

std::vector<StageDeclaration> geometry_stages() {
  return family("geometry", {crop_stage(), pad(), flip(), bin(), resize(), affine(), find_drift(),
                             undo_drift()});
}

}  // namespace lockstep::images
