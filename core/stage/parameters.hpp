#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <variant>

#include "core/array/dtype.hpp"
#include "core/base/text.hpp"

namespace lockstep {

using ParameterValue = std::variant<Index, double, std::string>;

using ParameterValues = std::map<std::string, ParameterValue>;

/// The values of a stage's parameters, by name.
struct Parameters {
  ParameterValues values;

  [[nodiscard]] bool has(const std::string& name) const { return values.contains(name); }
  [[nodiscard]] Index integer(const std::string& name) const {
    return std::get<Index>(values.at(name));
  }
  [[nodiscard]] double real(const std::string& name) const {
    return std::get<double>(values.at(name));
  }
  [[nodiscard]] double real(const std::string& name, double otherwise) const {
    return has(name) ? real(name) : otherwise;
  }
  [[nodiscard]] std::string choice(const std::string& name) const {
    return std::get<std::string>(values.at(name));
  }

  bool operator==(const Parameters&) const = default;
};

enum class ParameterType { integer, odd_integer, real, choice, text };

/// A parameter's name, type, default, range and help.
struct ParameterDeclaration {
  std::string name;
  ParameterType type = ParameterType::real;
  std::optional<ParameterValue> default_value;
  /// If there is no default value, this says in words what the stage uses when none is given.
  std::string automatic;
  double least = std::numeric_limits<double>::lowest();
  double most = std::numeric_limits<double>::max();
  Names choices;
  std::string unit;
  std::string help;
  /// For a parameter that was added after a release, the value that gives the older behaviour.
  std::optional<ParameterValue> before;

  /// Describes the valid values, as in "an odd integer from 3 to 15".
  [[nodiscard]] std::string allowed() const;

  /// Throws InputError unless the value is of this type and in range.
  void check(const ParameterValue& value) const;
};

std::string to_text(const ParameterValue& value);

}  // namespace lockstep
