#pragma once

#include <map>
#include <numbers>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace lockstep {

using Numbers = std::vector<double>;

/// One degree in radians, the unit in which angles are stored.
constexpr double degree = std::numbers::pi / 180;

/// The name of an attribute, and the type of its value.
template <class T>
struct AttributeKey {
  std::string_view name;
};

/// What is known about an array besides its type and axes, as an open map. Workers, reports and
/// files pass the entries on without having to know them. A name such as "beam.tilt" belongs to the
/// group "beam". An empty value, or a number that is not finite, counts as absent.
class Attributes {
 public:
  using Texts = std::vector<std::string>;
  using Value = std::variant<double, std::string, Numbers, Texts>;
  using Entries = std::map<std::string, Value, std::less<>>;

  Attributes() = default;
  Attributes(std::initializer_list<std::pair<std::string_view, Value>> entries);

  [[nodiscard]] std::optional<double> operator[](AttributeKey<double> key) const;
  /// The three lookups below return an empty value if the entry is absent.
  [[nodiscard]] const std::string& operator[](AttributeKey<std::string> key) const;
  [[nodiscard]] const Numbers& operator[](AttributeKey<Numbers> key) const;
  [[nodiscard]] const Texts& operator[](AttributeKey<Texts> key) const;

  void set(std::string_view name, Value value);
  template <class T>
  void set(AttributeKey<T> key, std::type_identity_t<T> value) {
    set(key.name, std::move(value));
  }

  /// `has`, `erase` and `only` take the name of an entry or of a whole group.
  [[nodiscard]] bool has(std::string_view name) const;
  void erase(std::string_view name);
  template <class T>
  void erase(AttributeKey<T> key) {
    erase(key.name);
  }
  [[nodiscard]] Attributes only(std::initializer_list<std::string_view> names) const;

  [[nodiscard]] const Entries& entries() const { return entries_; }
  bool operator==(const Attributes& other) const;

 private:
  Entries entries_;
};

/// The attributes that stages and formats understand (docs/attributes.md). placement.hpp has the
/// ones that give an array's position in space.
namespace attribute {

inline constexpr AttributeKey<std::string> unit{"unit"};

inline constexpr AttributeKey<Numbers> angles{"angles"};  ///< In radians, along the axis "angle".
inline constexpr AttributeKey<std::string> geometry{"geometry"};
inline constexpr AttributeKey<double> center{"center"};  ///< The rotation axis's detector column.
inline constexpr AttributeKey<double> center_row{"beam.center_row"};
inline constexpr AttributeKey<double> source_distance{"beam.source_distance"};
inline constexpr AttributeKey<double> detector_distance{"beam.detector_distance"};
inline constexpr AttributeKey<double> tilt{"beam.tilt"};
inline constexpr AttributeKey<double> energy{"beam.energy"};
inline constexpr AttributeKey<double> distance{"beam.distance"};
/// This is "offset" if the detector sees much more on one side of the rotation axis than on the
/// other.
inline constexpr AttributeKey<std::string> detector{"beam.detector"};
/// This is "wider" if the object extends beyond the detector.
inline constexpr AttributeKey<std::string> object{"beam.object"};
/// The number of columns that a filter added before the first column of an offset detector.
inline constexpr AttributeKey<double> columns_before{"beam.columns_before"};
/// For each view of a scan, and each of its flats, the number of views that were taken before it.
inline constexpr AttributeKey<Numbers> views_before{"views_before"};
/// This is "folded" for k-space whose object extends beyond the field of view.
inline constexpr AttributeKey<std::string> field_of_view{"field_of_view"};
/// For an array that holds only the slices that a stage picked, the full length of their axis.
inline constexpr AttributeKey<double> picked_from{"picked_from"};

/// Sample i of a curve lies at grid_first + i * grid_step.
inline constexpr AttributeKey<double> grid_first{"grid.first"};
inline constexpr AttributeKey<double> grid_step{"grid.step"};

/// Index i of the axis "t" is at time_start + i * time_step. Any unit of time is converted to "s".
inline constexpr AttributeKey<double> time_start{"time.start"};
inline constexpr AttributeKey<double> time_step{"time.step"};
inline constexpr AttributeKey<std::string> time_unit{"time.unit"};
/// The time of each index. It replaces the start and the step if the times are unevenly spaced.
inline constexpr AttributeKey<Numbers> time_points{"time.points"};
/// An integer i stands for value_offset + i * value_step.
inline constexpr AttributeKey<double> value_offset{"value.offset"};
inline constexpr AttributeKey<double> value_step{"value.step"};

inline constexpr AttributeKey<Attributes::Texts> columns{"columns"};  ///< A table's column names.
inline constexpr AttributeKey<Attributes::Texts> rows{"rows"};        ///< A table's row names.
inline constexpr AttributeKey<std::string> row_heading{"row_heading"};
/// The name of a table's only column.
inline constexpr AttributeKey<std::string> heading{"heading"};

/// For each spatial axis longer than one, the BART dimension (0 to 2) that it came from.
inline constexpr AttributeKey<Numbers> bart_dimensions{"bart_dimensions"};

}  // namespace attribute
}  // namespace lockstep
