#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "core/array/array.hpp"

namespace lockstep {

/// From best to worst.
enum class Verdict { identical, rounding, inconclusive, diverged, failed };

std::string_view name_of(Verdict verdict);

constexpr bool is_divergence(Verdict verdict) { return verdict >= Verdict::diverged; }

constexpr double not_measured = std::numeric_limits<double>::quiet_NaN();

/// How far each element may lie from the reference.
struct Limit {
  enum class Kind { same_bits, uniform, per_element };
  Kind kind = Kind::same_bits;
  std::string basis;  ///< Where it came from, for the report.
  double uniform = 0;
  Array per_element;  ///< For each part, of complex elements.
};

/// The element that is furthest off for its limit.
struct WorstElement {
  Shape index;
  double tested = 0;
  double reference = 0;
  double limit = 0;
  std::string part;  ///< "real" or "imaginary", of a complex element.
};

struct Judgement {
  Verdict verdict = Verdict::inconclusive;
  std::string basis;
  std::string reason;  ///< In words, where the figures do not say it.
  double max_abs_error = not_measured;
  double relative_l2 = not_measured;
  double error_over_limit = not_measured;
  Index elements_off = 0;
  std::optional<WorstElement> worst;
};

/// Holds every element of ours to its limit from the reference's. Errors are measured where both
/// values are finite.
Judgement judge(const Array& ours, const Array& theirs, const Limit& limit);

/// A uint8 array that is 1 where `judge` finds an element off.
Array mark_off(const Array& tested, const Array& reference, const Limit& limit);

/// Judges a search's choice: it passes if, on the reference's cost curve, it costs no more than the
/// least plus the curve's limit. Between samples the curve is the parabola through the nearest
/// three.
Judgement judge_choice(const Array& tested, const Array& reference, const Array& reference_cost,
                       const Limit& cost_limit);

/// The largest magnitude among the finite elements.
double largest_magnitude(const Array& array);

}  // namespace lockstep
