#include "core/verify/diagnose/error_shape.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace lockstep::diagnose {
namespace {

/// Returns 1 if nearly all sampled results are too high, -1 if too low, and otherwise 0.
int common_sign(const Array& tested, const Array& reference) {
  const Array ours = parts_of(tested);
  const Array theirs = parts_of(reference);
  Index high = 0;
  Index low = 0;
  for (Index i = 0; i < ours.size(); i += 1 + ours.size() / 4001) {
    high += ours.at(i) > theirs.at(i) ? 1 : 0;
    low += ours.at(i) < theirs.at(i) ? 1 : 0;
  }
  if (high + low < 10 || 50 * std::min(high, low) > high + low) return 0;
  return high > low ? 1 : -1;
}

bool find_lost_precision(const Array& tested, const Array& reference, const Judgement& judgement,
                         Findings& findings) {
  const double largest = largest_magnitude(reference);
  const double share =
      static_cast<double>(std::max(
          judgement.elements_off, judgement.beyond_rms * tested.size() / parts_of(tested).size())) /
      static_cast<double>(tested.size());
  const double bits = -std::log2(judgement.relative_l2);
  const bool even = judgement.max_abs_error <= 30 * judgement.relative_l2 * largest;
  if (share < 0.05 || !(bits >= 6) || !std::isfinite(bits) || !even ||
      is_integer(tested.spec().dtype))
    return false;
  if (const int sign = common_sign(tested, reference); sign != 0) {
    findings.add(Cause::bias,
                 fmt::format("{:.0f}% of the elements are off, nearly all too {}, by about {:.1e} "
                             "of their size: a term {}, or rounding that goes one way.",
                             100 * share, sign > 0 ? "high" : "low", judgement.relative_l2,
                             sign > 0 ? "counted twice" : "left out"));
    return true;
  }
  const bool wide = part_of(tested.spec().dtype) == DType::float64;
  std::string like;
  if (bits < 15) like = " Half precision and TF32 keep 11 bits, and a texture's weights 8.";
  if (wide && bits >= 15 && bits < 30)
    like = " That is what float32 gives: look for a float variable, constant or function.";
  findings.add(
      Cause::precision,
      fmt::format(
          "{:.0f}% of the elements are off, all slightly: about {:.0f} of {} bits are right.{}",
          100 * share, bits, wide ? 53 : 24, like));
  return true;
}

}  // namespace

void find_error_shape(const StageTrial& trial, Findings& findings) {
  const Judgement& judgement = trial.report.judgement;
  if (judgement.elements_off == 0 || !judgement.worst) return;
  const std::size_t output = trial.judged;
  const Array& tested = trial.tested.at(output);
  const Array& reference = trial.expected.outputs.at(output);
  const Array marks = mark_off(tested, reference, trial.expected.limits.at(output));
  const WorstElement& worst = *judgement.worst;
  if (!std::isfinite(worst.tested) || !std::isfinite(worst.reference)) {
    const std::string place =
        worst.index.empty()
            ? ""
            : "At " + describe_position(tested.spec(), worst.index) + ", the first such place, ";
    findings.add(Cause::nan,
                 fmt::format("{}{}he result is {} where the reference is {:.7g}.", place,
                             place.empty() ? 'T' : 't', worst.tested, worst.reference));
    find_spatial_pattern(marks, findings);
    return;
  }
  if (find_transformation(tested, reference, marks, findings) ||
      find_spatial_pattern(marks, findings))
    return;
  if (!find_onset(tested, reference, marks, findings))
    find_lost_precision(tested, reference, judgement, findings);
}

}  // namespace lockstep::diagnose
