// How complete_matrix treats real tables: columns in different units, and tables in long form.

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/error.hpp"
#include "core/stages/linalg/definitions.hpp"

namespace lockstep::linalg {

namespace {

/// A matrix's rows or columns, sampled at up to 512 places along them.
class Lines {
 public:
  Lines(const Numbers& values, const ArraySpec& spec, int axis)
      : values_(values),
        stride_(spec.stride(axis)),
        along_(spec.stride(1 - axis)),
        length_(spec.extent(1 - axis)) {}

  /// The squared correlation of two lines where both are known, or 1 if those places are too few to
  /// tell.
  [[nodiscard]] double likeness(Index a, Index b) const {
    double n = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0, first_u = 0, first_v = 0;
    for (Index k = 0; k < length_; k += 1 + length_ / 512) {
      double u = values_[a * stride_ + k * along_], v = values_[b * stride_ + k * along_];
      if (std::isnan(u + v)) continue;
      if (n++ == 0) std::tie(first_u, first_v) = std::pair(u, v);
      u -= first_u;
      v -= first_v;
      x += u;
      y += v;
      xx += u * u;
      yy += v * v;
      xy += u * v;
    }
    const double spreads = (n * xx - x * x) * (n * yy - y * y);
    if (n < 8) return 1;
    return spreads > 0 ? std::pow(n * xy - x * y, 2) / spreads : 0;
  }

 private:
  const Numbers& values_;
  Index stride_;
  Index along_;
  Index length_;
};

/// A line that is like no other, such as the baseline of spectra, is noise, and must not be raised
/// to the level of the rest.
Numbers levelled_but_for_noise(Numbers sizes, const Lines& lines) {
  const Index count = std::ssize(sizes);
  for (Index line = 0; line < count; ++line) {
    double likeness = 0;
    for (const Index neighbour : {line - 1, line + 1}) {
      if (neighbour >= 0 && neighbour < count)
        likeness = std::max(likeness, lines.likeness(line, neighbour));
    }
    for (Index other = 0; other < count; other += 1 + count / 32) {
      if (other != line) likeness = std::max(likeness, lines.likeness(line, other));
    }
    sizes[line] /= std::clamp(4 * likeness * likeness, 1.0 / 256, 1.0);
  }
  return levelling_factors(sizes, 1);
}

}  // namespace

Numbers unit_factors(const Numbers& sizes, const std::function<Numbers()>& values,
                     const ArraySpec& spec, const Parameters& parameters) {
  Numbers factors(sizes.size(), 1);
  if (parameters.choice("units") == "same" || spec.rank() != 2 || is_complex(spec.dtype))
    return factors;
  const auto split = sizes.begin() + spec.extent(0);
  const auto spread = [](const Numbers& own, double least) {
    const Numbers levelling = levelling_factors(own, least);
    return std::ranges::max(levelling) / std::ranges::min(levelling);
  };
  // A few values can all be small by chance.
  const double of_rows = spec.extent(1) < 16 ? 1 : spread({sizes.begin(), split}, 101);
  const double of_columns = spread({split, sizes.end()}, 10.1);
  if (of_rows > of_columns) {
    std::ranges::copy(levelled_but_for_noise({sizes.begin(), split}, {values(), spec, 0}),
                      factors.begin());
  } else if (of_columns > 1) {
    std::ranges::copy_backward(levelled_but_for_noise({split, sizes.end()}, {values(), spec, 1}),
                               factors.end());
  }
  return factors;
}

bool may_be_long_form(const ArraySpec& spec, const Parameters& parameters) {
  return parameters.choice("units") != "same" && !is_complex(spec.dtype) && spec.rank() == 2 &&
         spec.extent(1) >= 3 && spec.extent(1) <= 4 && spec.extent(0) > 2 * spec.extent(1);
}

void refuse_long_form(const Numbers& values, Index columns) {
  std::set<std::pair<double, double>> places;
  std::set<double> firsts;
  std::set<double> seconds;
  for (std::size_t i = 0; i < values.size(); i += columns) {
    if (values[i] != std::floor(values[i]) || values[i + 1] != std::floor(values[i + 1])) return;
    places.emplace(values[i], values[i + 1]);
    firsts.insert(values[i]);
    seconds.insert(values[i + 1]);
  }
  // A long-form table with empty cells lists every place of its matrix, so its row and column
  // numbers recur.
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); }) &&
      2 * places.size() < firsts.size() * seconds.size())
    return;
  if (10 * std::ssize(places) * columns < 9 * std::ssize(values)) return;
  throw InputError(
      "its table seems to be in long form, with a row's number, a column's number and a value on "
      "each line; "
      "pivot it into a matrix with empty cells for what is missing. If it is that matrix, set "
      "units to same");
}

}  // namespace lockstep::linalg
