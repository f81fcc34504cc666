#include "core/stage/parameters.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/error.hpp"

namespace lockstep {

std::string ParameterDeclaration::allowed() const {
  if (type == ParameterType::choice) return "one of " + join(choices);
  if (type == ParameterType::text) return "text";
  std::string text = "a number";
  if (type == ParameterType::integer) text = "an integer";
  if (type == ParameterType::odd_integer) text = "an odd integer";
  if (least > std::numeric_limits<double>::lowest()) text += fmt::format(" from {:g}", least);
  if (most < std::numeric_limits<double>::max()) text += fmt::format(" to {:g}", most);
  return text;
}

void ParameterDeclaration::check(const ParameterValue& value) const {
  const auto in_range = [&](double number) { return number >= least && number <= most; };
  bool valid = false;
  if (const auto* text = std::get_if<std::string>(&value)) {
    valid = type == ParameterType::text || std::ranges::count(choices, *text) > 0;
    if (!valid && !choices.empty()) throw InputError(unknown_name(name, *text, choices));
  } else if (const auto* integer = std::get_if<Index>(&value)) {
    valid = in_range(static_cast<double>(*integer)) &&
            (type == ParameterType::integer ||
             (type == ParameterType::odd_integer && *integer % 2 != 0));
  } else {
    valid = type == ParameterType::real && in_range(std::get<double>(value));
  }
  if (!valid)
    throw InputError(fmt::format("{} must be {}, not {}", name, allowed(), to_text(value)));
}

std::string to_text(const ParameterValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return '"' + *text + '"';
  return std::visit([](const auto& number) { return fmt::format("{}", number); }, value);
}

}  // namespace lockstep
