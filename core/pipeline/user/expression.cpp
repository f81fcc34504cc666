#include "core/pipeline/user/expression.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace lockstep::user {
namespace {

Index combine_integers(char op, Index a, Index b) {
  Index result = 0;
  bool overflow = false;
  if (op == '+') overflow = __builtin_add_overflow(a, b, &result);
  if (op == '-') overflow = __builtin_sub_overflow(a, b, &result);
  if (op == '*') overflow = __builtin_mul_overflow(a, b, &result);
  if (op == '/' || op == '%') {
    if (b == 0) throw InputError("it divides by zero");
    overflow = b == -1 && a == std::numeric_limits<Index>::min();
    if (!overflow) result = op == '/' ? a / b : a % b;
  }
  if (overflow) throw InputError("it does not fit in 64 bits");
  return result;
}

Number combine(char op, const Number& left, const Number& right) {
  if (left.index() == 0 && right.index() == 0) {
    return combine_integers(op, std::get<Index>(left), std::get<Index>(right));
  }
  const double a = as_real(left);
  const double b = as_real(right);
  if (op == '+') return a + b;
  if (op == '-') return a - b;
  if (op == '*') return a * b;
  return op == '/' ? a / b : std::fmod(a, b);
}

class Evaluator {
 public:
  Evaluator(std::string_view text, const Variables& variables)
      : rest_(text), variables_(variables) {}

  Number whole() {
    const Number value = sum();
    if (!rest_.empty()) throw InputError(fmt::format("'{}' is unexpected", rest_));
    return value;
  }

 private:
  /// Consumes and returns the next character if it is among `characters`; otherwise returns 0.
  char take(std::string_view characters) {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t")));
    if (rest_.empty() || characters.find(rest_[0]) == std::string_view::npos) return 0;
    const char taken = rest_[0];
    rest_.remove_prefix(1);
    return taken;
  }

  void expect(const char* character) {
    if (take(character) == 0) throw InputError(fmt::format("'{}' is missing", character));
  }

  Number sum() {
    Number value = product();
    while (const char op = take("+-")) value = combine(op, value, product());
    return value;
  }

  Number product() {
    Number value = factor();
    while (const char op = take("*/%")) value = combine(op, value, factor());
    return value;
  }

  Number factor() {
    if (const char sign = take("+-")) return combine(sign, Index{0}, factor());
    if (take("(") != 0) {
      const Number value = sum();
      expect(")");
      return value;
    }
    const std::string word = next_word();
    if (const auto integer = parse_integer(word)) return *integer;
    if (take("(") != 0) return call(word);
    if (const auto known = variables_.find(word); known != variables_.end()) return known->second;
    if (const auto real = parse_number(word)) return *real;
    Names names;
    for (const auto& [name, value] : variables_) names.push_back(name);
    throw InputError(unknown_name("name", word, names));
  }

  /// Consumes a number, or a name such as weights.shape[0].
  std::string next_word() {
    std::size_t end = 0;
    const auto continues = [&](unsigned char c) {
      const bool exponent = end > 0 && std::isdigit(static_cast<unsigned char>(rest_[0])) != 0 &&
                            (rest_[end - 1] == 'e' || rest_[end - 1] == 'E');
      return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '[' || c == ']' ||
             (exponent && (c == '-' || c == '+'));
    };
    while (end < rest_.size() && continues(rest_[end])) ++end;
    if (end == 0)
      throw InputError(rest_.empty() ? "it ends too soon"
                                     : fmt::format("'{}' is unexpected", rest_));
    std::string word(rest_.substr(0, end));
    rest_.remove_prefix(end);
    return word;
  }

  Number call(const std::string& function) {
    const Names functions{"ceil_div", "min", "max"};
    if (std::ranges::count(functions, function) == 0)
      throw InputError(unknown_name("function", function, functions));
    const Number a = sum();
    expect(",");
    const Number b = sum();
    expect(")");
    if (function != "ceil_div") return (as_real(a) < as_real(b)) == (function == "min") ? a : b;
    if (a.index() != 0 || b.index() != 0) throw InputError("ceil_div takes integers");
    return combine('/', combine('+', a, combine('-', b, Index{1})), b);
  }

  std::string_view rest_;
  const Variables& variables_;
};

}  // namespace

Number evaluate(const std::string& text, const Variables& variables) {
  constexpr std::size_t longest = 1000;  // The limit bounds the depth of recursion.
  if (text.size() > longest) throw InputError("it is too long for an expression");
  return Evaluator(text, variables).whole();
}

}  // namespace lockstep::user
