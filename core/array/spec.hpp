#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/array/attributes.hpp"
#include "core/array/dtype.hpp"

namespace lockstep {

using Shape = std::vector<Index>;

/// One dimension of an array.
struct Axis {
  std::string name;
  Index size = 1;
  double spacing = 0;  ///< Millimetres between samples; 0 where unknown.

  bool operator==(const Axis&) const = default;
};

/// Where the samples of a curve lie: sample i at first + i * step.
struct Grid {
  double first = 0;
  double step = 1;

  [[nodiscard]] Attributes attributes() const {
    return {{attribute::grid_first.name, first}, {attribute::grid_step.name, step}};
  }
};

/// An array's type, axes and attributes. Arrays are dense and row-major, and a scalar has no axes.
struct ArraySpec {
  DType dtype = DType::float32;
  std::vector<Axis> axes;
  Attributes attributes;

  [[nodiscard]] int rank() const { return static_cast<int>(axes.size()); }

  /// The length of an axis; a negative number counts from the last.
  [[nodiscard]] Index extent(int axis) const {
    return axes.at(axis < 0 ? rank() + axis : axis).size;
  }

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] Index size() const;
  [[nodiscard]] Index bytes() const;

  /// The distance between neighbours along an axis, in elements.
  [[nodiscard]] Index stride(int axis) const;

  [[nodiscard]] std::optional<int> find_axis(std::string_view name) const;

  /// Converts a row-major offset to an index along each axis.
  [[nodiscard]] Shape position(Index offset) const;

  [[nodiscard]] ArraySpec as(DType other) const { return {other, axes, attributes}; }

  bool operator==(const ArraySpec&) const = default;
};

/// The grid in a curve's attributes, or 0, 1, 2, ... if it has none.
Grid grid_of(const ArraySpec& curve);

/// Whether the array is a table of a stage's measurements rather than an image.
bool is_table_of_measures(const ArraySpec& spec);

/// Names the axes of an array that has no names, with the last ones of (t, z, y, x).
std::vector<Axis> unnamed_axes(const Shape& shape);

/// Returns text such as "float32 (z 2, y 640, x 640)".
std::string describe(const ArraySpec& spec);

/// Returns text such as "(z 1, y 20, x 31)".
std::string describe_position(const ArraySpec& spec, const Shape& position);

/// Lists the spacing and the attributes, as rows of a label and a value.
std::vector<std::vector<std::string>> describe_attributes(const ArraySpec& spec);

}  // namespace lockstep
