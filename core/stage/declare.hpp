#pragma once

#include <string>
#include <vector>

#include "core/stage/declaration.hpp"

// Short forms for the families' declarations.
namespace lockstep::declare {

/// The first choice is the default.
ParameterDeclaration choice(const char* name, const Names& choices, const char* help);

/// The default, or else what the stage uses when none is given.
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
/// A parameter that came after a release, with the value that gives the stage as it was.
inline ParameterDeclaration added(ParameterDeclaration parameter, ParameterValue before) {
  parameter.before = std::move(before);
  return parameter;
}

Port port(const char* name, Port::Role role, const char* help = "");

/// The last `count` axes, or all if there are fewer.
std::vector<int> last_axes(const ArraySpec& spec, int count);

/// With neither axes nor attributes.
inline ArraySpec scalar(DType dtype = DType::float32) { return {dtype, {}, {}}; }

/// Throws InputError if the array is complex.
void require_real(const ArraySpec& spec, const std::string& port = "input");

std::vector<StageDeclaration> family(const char* name, std::vector<StageDeclaration> stages);

}  // namespace lockstep::declare
