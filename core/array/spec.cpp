#include "core/array/spec.hpp"

#include <numbers>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace lockstep {

Shape ArraySpec::shape() const {
  Shape shape;
  shape.reserve(axes.size());
  for (const Axis& axis : axes) shape.push_back(axis.size);
  return shape;
}

Index ArraySpec::size() const { return bytes() / size_of(dtype); }

Index ArraySpec::bytes() const {
  Index bytes = size_of(dtype);
  for (const Axis& axis : axes) {
    if (axis.size < 0 || __builtin_mul_overflow(bytes, axis.size, &bytes)) {
      throw InputError(describe(*this) + " is too large to be an array");
    }
  }
  return bytes;
}

Index ArraySpec::stride(int axis) const {
  Index stride = 1;
  for (int later = axis + 1; later < rank(); ++later) stride *= extent(later);
  return stride;
}

std::optional<int> ArraySpec::find_axis(std::string_view name) const {
  const Axis* axis = find_named(axes, name);
  if (!axis) return std::nullopt;
  return static_cast<int>(axis - axes.data());
}

Shape ArraySpec::position(Index offset) const {
  Shape position(axes.size());
  for (int axis = rank() - 1; axis >= 0; --axis) {
    position[axis] = offset % extent(axis);
    offset /= extent(axis);
  }
  return position;
}

std::vector<Axis> unnamed_axes(const Shape& shape) {
  constexpr std::string_view from_last = "xyzt";
  std::vector<Axis> axes;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t back = shape.size() - 1 - i;
    axes.push_back(
        {back < from_last.size() ? std::string(1, from_last[back]) : fmt::format("axis{}", i),
         shape[i]});
  }
  return axes;
}

std::string describe(const ArraySpec& spec) {
  return name_of(spec.dtype) + " " +
         (spec.axes.empty() ? "scalar" : describe_position(spec, spec.shape()));
}

std::string describe_position(const ArraySpec& spec, const Shape& position) {
  Names parts;
  for (std::size_t i = 0; i < position.size(); ++i) {
    parts.push_back(fmt::format("{} {}", spec.axes.at(i).name, position[i]));
  }
  return fmt::format("({})", join(parts));
}

Grid grid_of(const ArraySpec& curve) {
  return {curve.attributes[attribute::grid_first].value_or(0),
          curve.attributes[attribute::grid_step].value_or(1)};
}

bool is_table_of_measures(const ArraySpec& spec) {
  return !spec.attributes[attribute::columns].empty() && spec.rank() == 2 &&
         (spec.axes[1].name == "measure" || spec.axes[1].name == "component");
}

std::vector<Names> describe_attributes(const ArraySpec& spec) {
  std::vector<Names> rows;
  const auto in_words = []<class T>(const T& value) -> std::string {
    constexpr std::size_t most_listed = 12;
    if constexpr (std::is_same_v<T, double>) {
      return fmt::format("{:.7g}", value);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return value;
    } else {
      const auto listed = std::span(value).first(std::min(value.size(), most_listed));
      return fmt::format(fmt::runtime(std::is_same_v<T, Numbers> ? "{:.7g}{}" : "{}{}"),
                         fmt::join(listed, ", "),
                         value.size() > most_listed ? fmt::format(", ... ({})", value.size()) : "");
    }
  };
  for (const auto& [name, value] : spec.attributes.entries()) {
    if (name != attribute::angles.name)
      rows.push_back(
          {name.starts_with("beam.") ? name.substr(5) : name, std::visit(in_words, value)});
  }
  Names spacings;
  for (const Axis& axis : spec.axes) {
    if (axis.spacing > 0) spacings.push_back(fmt::format("{} {:g} mm", axis.name, axis.spacing));
  }
  if (!spacings.empty()) rows.push_back({"spacing", join(spacings)});
  if (const Numbers& angles = spec.attributes[attribute::angles]; !angles.empty()) {
    constexpr double degrees = 180 / std::numbers::pi;
    rows.push_back({"angles", fmt::format("{} from {:g} to {:g} degrees", angles.size(),
                                          angles.front() * degrees, angles.back() * degrees)});
  }
  return rows;
}

}  // namespace lockstep
