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

/// Everything about a dense, row-major array but its elements. A scalar has no axes.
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

  /// Elements between neighbours along an axis.
  [[nodiscard]] Index stride(int axis) const;

  [[nodiscard]] std::optional<int> find_axis(std::string_view name) const;

  /// The position along each axis of the element with a row-major offset.
  [[nodiscard]] Shape position(Index offset) const;

  [[nodiscard]] ArraySpec as(DType other) const { return {other, axes, attributes}; }

  bool operator==(const ArraySpec&) const = default;
};

/// Its samples' indices, if it has no grid.
Grid grid_of(const ArraySpec& curve);

/// Whether it is a table of what a stage measured, and so no picture.
bool is_table_of_measures(const ArraySpec& spec);

/// Axes for an array that names none: the last ones of (t, z, y, x).
std::vector<Axis> unnamed_axes(const Shape& shape);

/// "float32 (z 2, y 640, x 640)"
std::string describe(const ArraySpec& spec);

/// "(z 1, y 20, x 31)"
std::string describe_position(const ArraySpec& spec, const Shape& position);

/// Its spacing and attributes, as rows of a label and a text.
std::vector<std::vector<std::string>> describe_attributes(const ArraySpec& spec);

}  // namespace lockstep
