#include "core/stage/declare.hpp"

#include <numeric>

#include <fmt/format.h>

#include "core/base/error.hpp"

namespace lockstep::declare {

ParameterDeclaration choice(const char* name, const Names& choices, const char* help) {
  return {.name = name,
          .type = ParameterType::choice,
          .default_value = choices.front(),
          .choices = choices,
          .help = help};
}

ParameterDeclaration real(const char* name, Default preset, Bounds bounds, const char* help,
                          const char* unit) {
  ParameterDeclaration parameter{
      .name = name, .least = bounds.least, .most = bounds.most, .unit = unit, .help = help};
  if (const double* value = std::get_if<double>(&preset)) {
    parameter.default_value = *value;
  } else {
    parameter.automatic = std::get<const char*>(preset);
  }
  return parameter;
}

ParameterDeclaration integer(const char* name, Default preset, Bounds bounds, const char* help,
                             const char* unit) {
  ParameterDeclaration parameter = real(name, preset, bounds, help, unit);
  parameter.type = ParameterType::integer;
  if (const double* value = std::get_if<double>(&preset))
    parameter.default_value = static_cast<Index>(*value);
  return parameter;
}

ParameterDeclaration odd_size(const char* name, double preset, Bounds bounds, const char* help) {
  ParameterDeclaration parameter = integer(name, preset, bounds, help, "pixels");
  parameter.type = ParameterType::odd_integer;
  return parameter;
}

ParameterDeclaration text(const char* name, const char* automatic, const char* help) {
  return {.name = name, .type = ParameterType::text, .automatic = automatic, .help = help};
}

ParameterDeclaration seed() {
  return integer("seed", 1.0, {0},
                 "The seed of the random numbers, which are the same on every backend.");
}

Port port(const char* name, Port::Role role, const char* help) {
  return {.name = name, .help = help, .role = role};
}

std::vector<int> last_axes(const ArraySpec& spec, int count) {
  std::vector<int> axes(std::min(count, spec.rank()));
  std::iota(axes.begin(), axes.end(), spec.rank() - std::ssize(axes));
  return axes;
}

void require_real(const ArraySpec& spec, const std::string& port) {
  if (is_complex(spec.dtype))
    throw InputError(fmt::format("it takes real numbers, but its {} is {}", port, describe(spec)));
}

}  // namespace lockstep::declare
