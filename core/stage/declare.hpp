#pragma once

#include <string>
#include <vector>

#include "core/stage/declaration.hpp"

// Short forms for writing the declarations of stages.
namespace lockstep::declare {

/// The first choice is the default.
ParameterDeclaration choice(const char* name, const Names& choices, const char* help);

/// A parameter's default value, or words that say what the stage uses when no value is given.
using Default = std::variant<double, const char*>;

struct Bounds {
  double least = std::numeric_limits<double>::lowest();
  double most = std::numeric_limits<double>::max();
};

ParameterDeclaration real(const char* name, Default preset, Bounds bounds, const char* help,
                          const char* unit = "");
ParameterDeclaration integer(const char* name, Default preset, Bounds bounds, const char* help,
                             const char* unit = "");
ParameterDeclaration odd_size(const char* name, double preset, Bounds bounds, const char* help);
ParameterDeclaration text(const char* name, const char* automatic, const char* help);
ParameterDeclaration seed();
/// Marks a parameter that was added after a release. The value `before` gives the older behaviour.
inline ParameterDeclaration added(ParameterDeclaration parameter, ParameterValue before) {
  parameter.before = std::move(before);
  return parameter;
}

Port port(const char* name, Port::Role role, const char* help = "");

/// The last `count` axes, or all if there are fewer.
std::vector<int> last_axes(const ArraySpec& spec, int count);

/// The spec of a single number, which has neither axes nor attributes.
inline ArraySpec scalar(DType dtype = DType::float32) { return {dtype, {}, {}}; }

/// Throws InputError if the array is complex.
void require_real(const ArraySpec& spec, const std::string& port = "input");

}  // namespace lockstep::declare
