#pragma once

#include <map>
#include <string>
#include <variant>

#include "core/array/dtype.hpp"

namespace lockstep::user {

using Number = std::variant<Index, double>;
using Variables = std::map<std::string, Number>;

/// Evaluates + - * / %, brackets, min, max and ceil_div as C would, so two integers give an
/// integer. Throws InputError.
Number evaluate(const std::string& text, const Variables& variables);

inline double as_real(const Number& number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

}  // namespace lockstep::user
