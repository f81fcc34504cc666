#include "core/stages/images/regions.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "core/array/placement.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::images {
namespace {

StageExample regions_example(Draw& draw) {
  const Array values = draw.images();
  const Index count = draw.size(40);
  const Array labels =
      array_from(values.spec().as(DType::int32), [random = Random(count), count](Index i) {
        return static_cast<double>(random.bits(i / 5) % (count + 1));
      });
  return {{{"input", values}, {"labels", labels}}, {{"count", static_cast<double>(count)}}};
}

}  // namespace

RegionTable::RegionTable(const InputSpecs& inputs, const Parameters& parameters)
    : labels(inputs.at("labels")),
      in_pixels(parameters.choice("table") == "pixels"),
      plain_rows(static_cast<Index>(parameters.real("count", in_pixels ? 0 : 1)) + 1),
      alike(inputs.at("input").shape() == labels.shape()) {
  const ArraySpec& input = inputs.at("input");
  Shape without = input.shape();
  if (const auto axis = input.find_axis(input.find_axis("c") ? "c" : "sample");
      axis && !in_pixels) {
    channel_axis_ = input.axes[*axis].name;
    channels = alike && input.extent(*axis) == 1 ? 0 : input.extent(*axis);
    channel_stride = input.stride(*axis);
    without.erase(without.begin() + *axis);
  }
  if (!alike && without != labels.shape())
    throw InputError(
        fmt::format("its labels, {}, must have the shape of its input, {}, or of one channel of it",
                    describe(labels), describe(input)));
  if (!is_integer(labels.dtype))
    throw InputError("its labels must be integers, as `label` gives, not " + describe(labels));
  require_countable(labels);
  if (labels.rank() < 1 || labels.rank() > 6)
    throw InputError("it takes one to six axes, but its input is " + describe(labels));
  if (in_pixels) return;

  shape = labels.rank() == 1 ? Volumes{1, 1, 1, labels.size()} : volumes_of(labels, parameters);
  find_units();
  // Each direction's crossings count by the distance between its lines, and by the angle that it
  // stands for.
  const auto [depth, height, width] = units.spacing;
  const double slant = std::atan2(height, width);
  units.crossing = {height * slant / 2, width * (std::numbers::pi / 2 - slant) / 2,
                    height * width / std::hypot(height, width) * std::numbers::pi / 8};
}

void RegionTable::find_units() {
  units.dimensions = shape.dimensions;
  const std::span space = std::span(labels.axes).last(std::min(labels.rank(), shape.dimensions));
  if (labels.rank() == 1 || std::ranges::count(space, 0.0, &Axis::spacing) > 0) return;
  const double width = space.back().spacing;
  const auto [name, millimetres] = width >= 0.1    ? std::pair("_mm", 1.0)
                                   : width >= 1e-5 ? std::pair("_um", 1e-3)
                                                   : std::pair("_nm", 1e-6);
  unit_ = name;
  units.placed = true;
  std::ranges::transform(space, units.spacing.end() - shape.dimensions,
                         [unit = millimetres](const Axis& axis) { return axis.spacing / unit; });
}

Names RegionTable::columns() const {
  Names names{"label", "size"};
  for (const Axis& axis : labels.axes) names.push_back(axis.name);
  if (alike) names.insert(names.end(), {"mean", "min", "max"});
  if (in_pixels) return names;
  if (alike) names.emplace_back("sum");
  for (Index channel = 0; channel < channels; ++channel) {
    for (const char* measure : {"mean", "min", "max", "sum"})
      names.push_back(fmt::format("{}_{}{}", measure, channel_axis_, channel));
  }
  for (int back = shape.dimensions; back > 0 && !unit_.empty(); --back)
    names.push_back(labels.axes.end()[-back].name + unit_);
  const bool flat = shape.dimensions == 2;
  names.push_back((flat ? "area" : "volume") +
                  (unit_.empty() ? "" : unit_ + std::to_string(shape.dimensions)));
  for (const char* length :
       {"diameter", "major", flat ? "minor" : "middle", flat ? "perimeter" : "minor"})
    names.push_back(length + unit_);
  return names;
}

StageDeclaration regions() {
  using namespace declare;
  return {.name = "regions",
          .summary = "Makes a table of each labelled region's size, place, intensity and shape.",
          .definition =
              "Each label from 1 has a row. It holds the label, the number of its elements,\n"
              "their mean index along each axis, and the input's mean, least, greatest and\n"
              "sum over them, also for each channel.\n"
              "Measures of shape follow, in mm, um or nm if the voxel's size is known: the\n"
              "centre, counted from the first element; the area or volume; the diameter of a\n"
              "disc or ball of that size; the axes of the ellipse or ellipsoid with the same\n"
              "second moments; and, for images, Crofton's perimeter from four directions.\n"
              "A label that does not occur has the size 0, and NaN for the rest. With\n"
              "table = pixels, the last column is the greatest value, and there is a row 0\n"
              "for the background.",
          .inputs = {{"input", "The intensities; they may have channels that the labels lack."},
                     port("labels", Port::Role::given, "The labels, from `label`.")},
          .outputs = {{.name = "output",
                       .help = "The table, as float64; a .csv file gets its heading.",
                       .role = Port::Role::given,
                       .open_ended = true}},
          .parameters = {real("count", "what `rows` gives", {0, 2e9},
                              "The greatest label: \"@label.count\"."),
                         added(choice("rows", {"automatic", "counted"},
                                      "Without a count, automatic finds the greatest label, and "
                                      "counted takes it to be 1."),
                               "counted"),
                         added(choice("table", {"full", "pixels"},
                                      "The columns of the table. With pixels, it has only sizes, "
                                      "positions and intensities."),
                               "pixels"),
                         dimensions(true)},
          .counters = {{"unlisted",
                        "{} elements have labels beyond the table; set count = \"@label.count\""}},
          .comparison = {.nudges = 2},
          .example = regions_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            const RegionTable table(inputs, parameters);
            const Names columns = table.columns();
            const Index rows = table.plain_rows - (table.in_pixels ? 0 : 1);
            return Derivation{
                .outputs = {{DType::float64,
                             {{"region", rows}, {"measure", std::ssize(columns)}},
                             {{attribute::columns.name, columns}}}},
                .integers = Integers::compared,
                .scratch = {.shared = (320 + 100 * table.channels) * table.plain_rows}};
          }};
}

}  // namespace lockstep::images
