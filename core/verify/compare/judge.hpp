#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "core/array/array.hpp"
#include "core/array/half.hpp"

namespace lockstep {

/// A stage's outcome, in order from best to worst.
enum class Verdict { identical, rounding, inconclusive, diverged, failed };

std::string_view name_of(Verdict verdict);

constexpr bool is_divergence(Verdict verdict) { return verdict >= Verdict::diverged; }

constexpr double not_measured = std::numeric_limits<double>::quiet_NaN();

/// The basis of a limit that was made stricter than rounding on request.
constexpr const char* same_bits_basis = "identical bits required";

/// How far each element may lie from the reference.
struct Limit {
  enum class Kind { same_bits, uniform, per_element };
  Kind kind = Kind::same_bits;
  std::string basis;  ///< Where it came from, for the report.
  double uniform = 0;
  Array per_element;    ///< Complex elements have a limit for each part.
  double relative = 0;  ///< A uniform limit grows by this part of each reference value's size.
  /// What the RMS of each error over its limit may be; 0 for no such test.
  double rms = 0;
  std::optional<Half> half;   ///< The result was rounded to this type.
  double step = 0;            ///< A few values may be off by this much (`are_rounding_steps`).
  bool moved_counts = false;  ///< The result may be a histogram (`are_moved_counts`).
  bool for_spikes =
      false;           ///< It is wide for the sake of a few elements, and `rms` holds the rest.
  std::string coarse;  ///< What the limit was widened for, if it was.

  /// What rounding to the result's own type adds to the limit.
  [[nodiscard]] double slack_at(double reference) const {
    return half ? epsilon_of(*half) / 2 * std::max(std::abs(reference), least_normal_of(*half)) : 0;
  }
};

constexpr const char* fell_the_other_way =
    "a few values within rounding of a threshold, a bin's edge or a half fell to its other side";

/// In the RMS test, no element counts for more than this many times what the RMS may be. A few
/// large errors are a matter for their own limits.
constexpr double rms_clip = 8;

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
  std::string reason;  ///< An explanation, where the figures do not give one.
  double max_abs_error = not_measured;
  double relative_l2 = not_measured;
  double error_over_limit = not_measured;
  Index elements_off = 0;
  double largest_off = 0;  ///< The largest error among those; infinite if one is not finite.
  std::optional<WorstElement> worst;
  double rms_error = 0;
  bool too_loose = false;  ///< It is inconclusive only because its limits are wide.
  bool diffuse = false;    ///< Only the RMS test fails, and `elements_off` lie beyond that RMS.
  Index beyond_rms =
      0;               ///< How many values lie beyond the RMS that is allowed, if that test fails.
  std::string coarse;  ///< Why a result that agrees is coarser than it need be, if it is.
};

/// A limit is wide if it exceeds this part of the value.
constexpr double one_percent = 0.01;

/// Makes an agreement inconclusive if over 1% of the limits are wide (`share` says how many), and
/// the sides differ by enough to matter. `rms` is the reference's.
void note_loose_share(Judgement& judgement, double share, double rms);

/// The size of an array's finite values, or of their parts.
struct Magnitude {
  double largest = 0;
  double rms = 0;
  Index count = 0;

  void add(const Array& block);
};

struct Tally {
  double max_error = 0;
  double largest_off = 0;
  double squared_error = 0;
  Index different = 0;
  Index off = 0;
  Index misplaced = 0;  ///< NaN or infinity on one side only.
  Index loose = 0;
  double squared_share = 0;  ///< The sum of the RMS test's terms.
  Index beyond_rms = 0;
  std::pair<double, double> worst_score{-1, -1};  ///< Error over limit, then error.
  Index worst = 0;

  void add(const Tally& other);
  /// Takes in an error as a multiple of the RMS that is allowed, and returns whether it is above
  /// that.
  bool add_share(double share);
  void consider(std::pair<double, double> score, Index offset);
};

/// Judges two arrays block by block.
class Judge {
 public:
  explicit Judge(const Magnitude& reference) : reference_(reference) {}

  /// `block` is where the arrays lie in the whole.
  void add(const Array& ours, const Array& theirs, const Limit& limit, const Box& block);

  [[nodiscard]] Judgement conclude(const std::string& basis) const;

 private:
  [[nodiscard]] double scale() const { return reference_.largest > 0 ? reference_.largest : 1; }

  Magnitude reference_;
  Tally total_;
  std::string coarse_;
  std::optional<WorstElement> worst_;
};

/// How much further than its limit an output of one type may be from a reference of another.
constexpr double slack_between(DType tested, DType reference) {
  return is_integer(tested) && !is_integer(reference)
             ? 0.5
             : 0;  // An integer output is the reference's value, rounded.
}

/// Holds every element of ours to its limit from the reference's. Errors are measured where both
/// values are finite.
Judgement judge(const Array& ours, const Array& theirs, const Limit& limit);

/// Whether the elements that are off are as few, and as little off, as float32's rounding leaves
/// them before values are rounded to whole numbers or cut at a threshold. `step` is the distance
/// between the values that can result.
bool are_rounding_steps(const Judgement& judgement, const Magnitude& reference, double step);

/// Whether two rows of counts differ only by as many moves to a neighbouring bin as float32's
/// rounding makes in a histogram.
bool are_moved_counts(const Array& tested, const Array& reference);

/// Makes an excused difference inconclusive if it is over 1%.
void doubt_if_far_apart(Judgement& judgement);

/// Turns a divergence into an agreement, for that reason.
void excuse_as_coarse(Judgement& judgement, const std::string& reason);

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
