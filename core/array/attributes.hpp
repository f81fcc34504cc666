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

/// Angles are kept in radians.
constexpr double degree = std::numbers::pi / 180;

/// The name of an attribute, and the type of its value.
template <class T>
struct AttributeKey {
  std::string_view name;
};

/// What is known of an array besides its type and axes, as an open map. Workers, reports and files
/// pass its entries on without knowing them. A name such as "beam.tilt" belongs to the group
/// "beam". An empty value, or a number that is not finite, counts as absent.
class Attributes {
 public:
  using Texts = std::vector<std::string>;
  using Value = std::variant<double, std::string, Numbers, Texts>;
  using Entries = std::map<std::string, Value, std::less<>>;

  Attributes() = default;
  Attributes(std::initializer_list<std::pair<std::string_view, Value>> entries);

  [[nodiscard]] std::optional<double> operator[](AttributeKey<double> key) const;
  /// These are empty if the entry is absent.
  [[nodiscard]] const std::string& operator[](AttributeKey<std::string> key) const;
  [[nodiscard]] const Numbers& operator[](AttributeKey<Numbers> key) const;
  [[nodiscard]] const Texts& operator[](AttributeKey<Texts> key) const;

  void set(std::string_view name, Value value);
  template <class T>
  void set(AttributeKey<T> key, std::type_identity_t<T> value) {
    set(key.name, std::move(value));
  }

  /// These take the name of an entry or of a group.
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

/// The entries that stages and formats give a meaning (docs/files.md). Those of an array's place in
/// space are in placement.hpp.
namespace attribute {

inline constexpr AttributeKey<std::string> unit{"unit"};

inline constexpr AttributeKey<Numbers> angles{"angles"};  ///< Radians, along the axis "angle".
inline constexpr AttributeKey<std::string> geometry{"geometry"};
inline constexpr AttributeKey<double> center{"center"};  ///< The rotation axis's detector column.
inline constexpr AttributeKey<double> center_row{"beam.center_row"};
inline constexpr AttributeKey<double> source_distance{"beam.source_distance"};
inline constexpr AttributeKey<double> detector_distance{"beam.detector_distance"};
inline constexpr AttributeKey<double> tilt{"beam.tilt"};
inline constexpr AttributeKey<double> energy{"beam.energy"};
inline constexpr AttributeKey<double> distance{"beam.distance"};
/// "offset" if the detector sees much more on one side of the axis than on the other.
inline constexpr AttributeKey<std::string> detector{"beam.detector"};
/// "wider" if the object reaches past the detector.
inline constexpr AttributeKey<std::string> object{"beam.object"};
/// How many columns a filter put before an offset detector's first.
inline constexpr AttributeKey<double> columns_before{"beam.columns_before"};
/// For each view of a scan, and each of its flats, how many views were taken before it.
inline constexpr AttributeKey<Numbers> views_before{"views_before"};
/// "folded" if the object of some k-space reaches past its field of view.
inline constexpr AttributeKey<std::string> field_of_view{"field_of_view"};
/// Of an array that holds only a stage's picks, the length of the axis that they are from.
inline constexpr AttributeKey<double> picked_from{"picked_from"};

/// Sample i of a curve lies at grid_first + i * grid_step.
inline constexpr AttributeKey<double> grid_first{"grid.first"};
inline constexpr AttributeKey<double> grid_step{"grid.step"};

/// Index i of the axis "t" is at time_start + i * time_step. The unit is "s" for any unit of time.
inline constexpr AttributeKey<double> time_start{"time.start"};
inline constexpr AttributeKey<double> time_step{"time.step"};
inline constexpr AttributeKey<std::string> time_unit{"time.unit"};
/// In place of a start and a step, if they are uneven: the time of each index.
inline constexpr AttributeKey<Numbers> time_points{"time.points"};
/// An integer i stands for value_offset + i * value_step.
inline constexpr AttributeKey<double> value_offset{"value.offset"};
inline constexpr AttributeKey<double> value_step{"value.step"};

inline constexpr AttributeKey<Attributes::Texts> columns{"columns"};  ///< A table's heading.
inline constexpr AttributeKey<Attributes::Texts> rows{"rows"};        ///< The names of its rows.
inline constexpr AttributeKey<std::string> row_heading{"row_heading"};
inline constexpr AttributeKey<std::string> heading{"heading"};  ///< Of a list that is one column.

/// Which of BART's dimensions 0 to 2 the axes of space that are longer than one came from.
inline constexpr AttributeKey<Numbers> bart_dimensions{"bart_dimensions"};

}  // namespace attribute
}  // namespace lockstep
