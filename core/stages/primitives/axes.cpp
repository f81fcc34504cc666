#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/primitives/definitions.hpp"

namespace lockstep::primitives {

int axis_named(const ArraySpec& spec, const std::string& name) {
  if (const auto axis = spec.find_axis(name)) return *axis;
  const auto number = parse_integer(name);
  if (!number) throw InputError(unknown_name("axis", name, names_of(spec.axes)));
  if (*number < -spec.rank() || *number >= spec.rank()) {
    throw InputError(fmt::format("{} has no axis {}", describe(spec), name));
  }
  return static_cast<int>(*number < 0 ? *number + spec.rank() : *number);
}

std::optional<int> working_axis(const ArraySpec& spec, const Parameters& parameters) {
  const std::string name = parameters.choice("axis");
  return name == "all" ? std::nullopt : std::optional(axis_named(spec, name));
}

AxisLines lines_of(const ArraySpec& spec, const Parameters& parameters) {
  const auto axis = working_axis(spec, parameters);
  if (!axis) return {.length = spec.size()};
  const Index inner = spec.stride(*axis);
  return {spec.size() / (spec.extent(*axis) * inner), spec.extent(*axis), inner};
}

Planes planes_of(const ArraySpec& spec) {
  const Index height = spec.rank() > 1 ? spec.extent(-2) : 1;
  const Index width = spec.rank() > 0 ? spec.extent(-1) : 1;
  return {spec.size() / (height * width), height, width};
}

}  // namespace lockstep::primitives
