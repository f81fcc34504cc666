// What complete_matrix must know of tables that people bring.

#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.hpp"
#include "core/linalg/stages.hpp"

namespace lockstep::linalg {

Numbers unit_factors(const Numbers& sizes, const ArraySpec& spec, const Parameters& parameters) {
  Numbers factors(sizes.size(), 1);
  if (parameters.choice("units") == "same" || spec.rank() != 2) return factors;
  const Numbers rows = levelling_factors(std::span(sizes).first(spec.extent(0)), 101);
  const Numbers columns = levelling_factors(std::span(sizes).last(spec.extent(1)), 10.1);
  const auto spread = [](const Numbers& own) {
    return std::ranges::max(own) / std::ranges::min(own);
  };
  // A few values can all be small by chance.
  if (spread(columns) >= spread(rows) || spec.extent(1) < 16) {
    std::ranges::copy_backward(columns, factors.end());
  } else {
    std::ranges::copy(rows, factors.begin());
  }
  return factors;
}

bool may_be_long_form(const ArraySpec& spec, const Parameters& parameters) {
  return parameters.choice("units") != "same" && !is_complex(spec.dtype) && spec.rank() == 2 &&
         spec.extent(1) >= 3 && spec.extent(1) <= 4 && spec.extent(0) > 2 * spec.extent(1);
}

void refuse_long_form(const Numbers& values, Index columns) {
  std::set<std::pair<double, double>> places;
  for (std::size_t i = 0; i < values.size(); i += columns) {
    if (values[i] != std::floor(values[i]) || values[i + 1] != std::floor(values[i + 1])) return;
    places.emplace(values[i], values[i + 1]);
  }
  if (10 * std::ssize(places) * columns < 9 * std::ssize(values)) return;
  throw InputError(
      "its table seems to be in long form, with a row's number, a column's number and a value on "
      "each line; "
      "pivot it into a matrix with empty cells for what is missing. If it is that matrix, set "
      "units to same");
}

}  // namespace lockstep::linalg
