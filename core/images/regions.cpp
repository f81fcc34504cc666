#include "core/images/regions.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/images/stages.hpp"
#include "core/stage/declare.hpp"

namespace lockstep::images {
namespace {

/// Those of a symmetric matrix, greatest first, from its diagonal and then zy, zx and yx (Smith,
/// Commun. ACM 4, 168, 1961).
std::array<double, 3> eigenvalues_of(const std::array<double, 6>& matrix) {
  const double mean = (matrix[0] + matrix[1] + matrix[2]) / 3;
  const auto [a, b, c, d, e, f] = std::array{matrix[0] - mean, matrix[1] - mean, matrix[2] - mean,
                                             matrix[3],        matrix[4],        matrix[5]};
  const double spread = std::sqrt((a * a + b * b + c * c + 2 * (d * d + e * e + f * f)) / 6);
  const double determinant = a * (b * c - f * f) - d * (d * c - f * e) + e * (d * f - b * e);
  const double angle =
      spread > 0 ? std::acos(std::clamp(determinant / (2 * std::pow(spread, 3)), -1.0, 1.0)) / 3
                 : 0;
  std::array<double, 3> values{};
  for (int k = 0; k < 3; ++k)
    values.at(k) =
        std::max(0.0, mean + 2 * spread * std::cos(angle - 2 * std::numbers::pi * k / 3));
  return values;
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
  const std::span space = std::span(labels.axes).last(std::min(labels.rank(), shape.dimensions));
  if (labels.rank() == 1 || std::ranges::count(space, 0.0, &Axis::spacing) > 0) return;
  const double width = space.back().spacing;
  const auto [name, millimetres] = width >= 0.1    ? std::pair("_mm", 1.0)
                                   : width >= 1e-5 ? std::pair("_um", 1e-3)
                                                   : std::pair("_nm", 1e-6);
  unit_ = name;
  std::ranges::transform(space, spacing_.end() - shape.dimensions,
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

void RegionTable::add_shape(Numbers& table, const double* row, const Index* sums) const {
  constexpr double pi = std::numbers::pi;
  const long double size = row[1];
  for (int axis = 3 - shape.dimensions; axis < 3 && !unit_.empty(); ++axis)
    table.push_back(static_cast<double>(sums[axis] / size) * spacing_.at(axis));
  std::array<double, 6> covariance{};
  for (int k = 0; const auto& [i, j] : {std::pair(0, 0), {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}) {
    covariance.at(k) = static_cast<double>((sums[3 + k] - sums[i] * (sums[j] / size)) / size) *
                       spacing_.at(i) * spacing_.at(j);
    ++k;
  }
  const auto [major, second, third] = eigenvalues_of(covariance);
  const double content = row[1] * spacing_[0] * spacing_[1] * spacing_[2];
  if (shape.dimensions == 3) {
    table.insert(table.end(), {content, std::cbrt(6 * content / pi), std::sqrt(20 * major),
                               std::sqrt(20 * second), std::sqrt(20 * third)});
    return;
  }
  // Each direction's crossings count by the distance between its lines, and by the angle that it
  // stands for.
  const double height = spacing_[1];
  const double width = spacing_[2];
  const double slant = std::atan2(height, width);
  const double perimeter = (static_cast<double>(sums[9]) * height * slant +
                            static_cast<double>(sums[10]) * width * (pi / 2 - slant) +
                            static_cast<double>(sums[11] + sums[12]) * height * width /
                                std::hypot(height, width) * pi / 4) /
                           2;
  table.insert(table.end(), {content, std::sqrt(4 * content / pi), 4 * std::sqrt(major),
                             4 * std::sqrt(second), perimeter});
}

Numbers RegionTable::complete(const std::vector<Numbers>& plain, const Shape& sums) const {
  const Index lead = 2 + labels.rank();
  Numbers table;
  for (Index label = 1; label < plain_rows; ++label) {
    const double* row = &plain[0][label * (lead + 3)];
    table.insert(table.end(), row, row + lead);
    for (const Numbers& own : plain) {
      const double* values = &own[label * (lead + 3) + lead];
      table.insert(table.end(), values, values + 3);
      // A sum of whole numbers is one again.
      const double sum = values[0] * row[1];
      table.push_back(std::abs(sum - std::round(sum)) < 1e-15 * std::abs(sum) ? std::round(sum)
                                                                              : sum);
    }
    const std::size_t first = table.size();
    add_shape(table, row, &sums[label * shape_sums]);
    if (row[1] == 0) std::fill(table.begin() + static_cast<Index>(first), table.end(), NAN);
  }
  return table;
}

StageDeclaration regions() {
  using namespace declare;
  return {.name = "regions",
          .summary = "Makes a table of each labelled region's size, place, intensity and shape.",
          .definition =
              "Each label from 1 has a row: the label, the number of elements, their mean index "
              "along each axis,\n"
              "and the input's mean, least, greatest and sum over them, also in each channel. "
              "Then, in mm, um or nm\n"
              "if the voxel's size is known: the centre, counted from the first element; the area "
              "or volume; the\n"
              "diameter of a disc or ball of that; the axes of the ellipse or ellipsoid with the "
              "same second\n"
              "moments; and in images Crofton's perimeter from four directions. A label that does "
              "not occur has\n"
              "size 0, and NaN for the rest. The table `pixels` ends at the greatest, and has a "
              "row 0 for the background.",
          .inputs = {{"input", "The intensities; they may have channels that the labels lack."},
                     port("labels", Port::Role::given, "From `label`.")},
          .outputs = {{.name = "output",
                       .help = "The table, as float64; a .csv file gets its heading.",
                       .role = Port::Role::given,
                       .open_ended = true}},
          .parameters = {real("count", "1", {0, 2e9}, "The greatest label: \"@label.count\"."),
                         added(choice("table", {"full", "pixels"}, "What it holds."), "pixels"),
                         dimensions(true)},
          .counters = {{"unlisted",
                        "{} elements have labels beyond the table; set count = \"@label.count\""}},
          .comparison = {.nudges = 2},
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
