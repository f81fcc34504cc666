#include "core/verify/diff/arrays.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/array/placement.hpp"
#include "core/base/random.hpp"
#include "core/verify/compare/cancellation.hpp"
#include "core/verify/compare/envelope.hpp"
#include "core/verify/compare/positions.hpp"

namespace lockstep::diff {
namespace {

/// What a first pass over both arrays finds.
struct PairStatistics {
  Magnitude magnitude;
  double typical = 0;
  bool finite = false;
  bool few_levels = false;    ///< The values take only a few levels, as in a mask.
  bool widened = false;       ///< Both arrays hold fractions, all of which are exact in float32.
  bool whole = true;          ///< Both arrays hold whole numbers.
  bool half = false;          ///< One of the arrays has no value of more than 11 bits.
  bool biased = false;        ///< In some block, a scale or an offset explains much of the error.
  bool shared = true;         ///< In each block, neighbours have nearly the same error.
  bool interpolated = true;   ///< Each block differs as rounded interpolations do.
  bool neighbours = true;     ///< In each block, only a few elements took another neighbour.
  std::vector<bool> differs;  ///< Whether each block differs in its bits.
};

/// The typical size of sorted magnitudes: the larger of their median and their RMS without the top
/// 1%. A transform spreads rounding over an empty background, but a hot pixel must not widen every
/// limit.
double typical_of(std::vector<double> sizes) {
  if (sizes.empty()) return 0;
  const double median = sizes[sizes.size() / 2];
  sizes.resize(sizes.size() - (sizes.size() + 98) / 100);
  double norm = 0;
  for (const double size : sizes) norm = std::hypot(norm, size);
  return std::max(median, norm / std::sqrt(static_cast<double>(sizes.size())));
}

PairStatistics measure_pair(const Pair& pair, const std::vector<Box>& blocks,
                            const Monitor& monitor) {
  const Index stride = pair.good.spec.size() / (1 << 14) + 1;
  PairStatistics found;
  std::vector<double> sizes;
  bool fractions = false;
  bool single = true;
  const double shift = is_complex(pair.good.spec.dtype)
                           ? 0
                           : position_error(longest_extent(pair.good.spec), DType::float32);
  bool half_good = true;
  bool half_bad = true;
  const auto fits_single = [](double value) {
    return !(std::abs(value) < 1e38) || static_cast<float>(value) == value;
  };
  for (const Box& block : blocks) {
    monitor.report(static_cast<double>(found.differs.size()) / static_cast<double>(blocks.size()));
    const Array good = parts_of(pair.good.read_box(block, {}));
    const Array bad = parts_of(pair.bad.read_box(block, {}));
    found.differs.push_back(!same_bits(good, bad));
    found.magnitude.add(good);
    half_good = half_good && has_half_precision(good);
    half_bad = half_bad && has_half_precision(bad);
    found.neighbours =
        found.neighbours && (!found.differs.back() || took_other_neighbours(bad, good, shift));
    found.interpolated = found.interpolated &&
                         (!found.differs.back() || are_rounded_interpolations(bad, good, shift));
    found.shared = found.shared && (!found.differs.back() || errors_are_shared(bad, good));
    found.biased = found.biased || (found.differs.back() && is_biased(bad, good));
    found.finite = found.finite || has_finite(good);
    for (Index start = 0; start < good.size(); start += stride) {
      const auto jitter = static_cast<Index>(Random(found.differs.size()).bits(start) % stride);
      const Index at = (start + jitter) % good.size();
      const double value = good.at(at);
      if (!std::isfinite(value)) continue;
      sizes.push_back(std::abs(value));
      fractions = fractions || std::fmod(value, 0x1p-8) != 0;
      found.whole =
          found.whole && value == std::floor(value) && bad.at(at) == std::floor(bad.at(at));
      single = single && fits_single(value) && fits_single(bad.at(at));
    }
  }
  // A fill value counts once, however much of the array it covers.
  const std::size_t samples = sizes.size();
  std::ranges::sort(sizes);
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  found.few_levels = 100 * sizes.size() < samples && sizes.size() <= 16;
  found.half = half_good || half_bad;
  found.widened = fractions && single && !found.few_levels;
  found.typical = typical_of(std::move(sizes));
  return found;
}

/// For each value, the coarsest power of two that it and its next few are multiples of. A
/// difference of two floats keeps their last place, however small it is.
Array last_places(const Array& array, double most) {
  constexpr Index run = 12;
  const Array parts = parts_of(array);
  std::vector<double> places = values_of(parts);
  for (double& value : places) {
    int exponent = 0;
    const auto digits = static_cast<std::uint64_t>(
        std::isnormal(value) ? 0x1p53 * std::frexp(std::abs(value), &exponent) : 0);
    value = digits == 0 ? HUGE_VAL : std::ldexp(1, exponent - 53 + std::countr_zero(digits));
  }
  return array_from(parts.spec().as(DType::float64), [&](Index i) {
    const Index from = std::max<Index>(0, std::min(i - run / 2, std::ssize(places) - run));
    const double place = *std::min_element(
        places.begin() + from, places.begin() + std::min(from + run, std::ssize(places)));
    return place <= most ? place : 0;
  });
}

/// What ordinary floating-point practice may have added to the rounding of the values.
enum class Practice { careful, cancellation, positions };

class PairLimits {
 public:
  PairLimits(const Pair& pair, const Rules& rules, const History& history,
             const PairStatistics& found)
      : pair_(pair),
        judged_(found.widened ? DType::float32
                              : coarser_of(pair.good.spec.dtype, pair.bad.spec.dtype)),
        integers_(is_integer(pair.good.spec.dtype) && is_integer(pair.bad.spec.dtype)),
        typical_(found.typical),
        rms_(found.magnitude.rms),
        shared_(found.shared) {
    const double own = rounding_of_sum(
        static_cast<double>(history.largest) / static_cast<double>(pair.good.spec.size()), judged_);
    relative_ = integers_ ? 0 : std::max(own, history.drift);
    spread_ = std::max(found.magnitude.rms, found.magnitude.largest / 64);
    if (is_complex(pair.good.spec.dtype)) {
      // The array may be a spectrum, whose peaks spread errors everywhere. Those are allowed up to
      // 1%.
      typical_ =
          std::max(typical_, std::min(spread_, 0.01 * typical_ / (envelope_factor * relative_)));
    }
    has_drift_ = relative_ > own;
    basis_ = has_drift_ ? "type, data and drift" : "type and data";
    if (integers_) basis_ = "exact";
    if (!pair.also_good.empty()) basis_ = "known-good runs";
    if (rules.require_identical) {
      fixed_ = {.basis = same_bits_basis};
    } else if (rules.tolerance) {
      fixed_ = {Limit::Kind::uniform, "tolerance", *rules.tolerance * found.magnitude.largest, {}};
    }
  }

  [[nodiscard]] DType judged() const { return judged_; }
  [[nodiscard]] bool has_drift() const { return has_drift_; }
  [[nodiscard]] bool is_fixed() const { return fixed_.has_value(); }
  [[nodiscard]] std::string basis() const { return fixed_ ? fixed_->basis : basis_; }

  /// The largest error that a Fourier transform could leave in any element.
  [[nodiscard]] double of_a_transform() const { return envelope_factor * relative_ * spread_; }

  [[nodiscard]] Limit in(const Box& block, Practice practice) const {
    if (fixed_) return *fixed_;
    const ArraySpec& spec = pair_.good.spec;
    Box wide = block;
    Box inner = whole_box(crop(spec, block));
    for (int axis = std::max(0, spec.rank() - 2); axis < spec.rank(); ++axis) {
      wide[axis] = {std::max<Index>(0, block[axis].from - neighbour_reach),
                    std::min(spec.extent(axis), block[axis].to + neighbour_reach)};
      inner[axis] = {block[axis].from - wide[axis].from, block[axis].to - wide[axis].from};
    }
    const Array good = pair_.good.read_box(wide, {});
    Envelope envelope(good);
    bool exact = integers_;
    for (const Source& other : pair_.also_good) {
      const Array run = other.read_box(wide, {});
      envelope.include(run);
      exact = exact && same_bits(run, good);
    }
    if (exact) return {};
    Limit limit = std::move(envelope).limit_from_size(relative_, typical_, false, judged_);
    if (has_drift_ || (shared_ && practice == Practice::careful))
      limit.rms = 0;  // A step can magnify drift.
    if (practice != Practice::careful) {
      Envelope more(good);
      const bool good_is_coarser =
          part_of(spec.dtype) == DType::float32 && part_of(pair_.bad.spec.dtype) != DType::float32;
      more.include_sizes(
          last_places(good_is_coarser ? good : pair_.bad.read_box(wide, {}), typical_ / 1024), 0.5);
      if (practice == Practice::positions) {
        more.include_slopes(position_error(longest_extent(spec), judged_), image_axes(spec),
                            is_complex(spec.dtype));
        if (is_complex(spec.dtype))
          more.include_error(phase_error(longest_extent(spec), judged_) * rms_);
      }
      limit = std::move(more).widened(limit, image_axes(spec));
      limit.coarse = practice == Practice::positions ? coarse_positions : cancelled_terms;
    }
    if (is_complex(spec.dtype)) inner.push_back({0, 2});
    limit.per_element = crop(limit.per_element, inner);
    return limit;
  }

 private:
  const Pair& pair_;
  DType judged_;
  bool integers_;
  double typical_;
  double rms_;
  bool shared_;
  double relative_;
  double spread_;
  bool has_drift_;
  std::string basis_;
  std::optional<Limit> fixed_;
};

/// Returns a reason why errors beyond the limit may still be rounding, since the step's definition
/// is unknown. The result is empty if there is none.
std::string rounding_explanation(const Judgement& judgement, const ArraySpec& spec,
                                 const PairStatistics& found, const PairLimits& limits,
                                 const History& history) {
  const double error = judgement.largest_off;
  // A threshold flips the few values that lie within the drift of it.
  const double flips = std::min(0.01 * static_cast<double>(spec.size()),
                                8 + 1e4 * history.drift * static_cast<double>(spec.size()));
  const bool stepped =
      is_integer(spec.dtype) ? error <= 1 : found.few_levels && error <= found.magnitude.largest;
  if (history.drift > 0 && stepped && static_cast<double>(judgement.elements_off) <= flips)
    return "a few values are off by one step, as the earlier drift could leave them at a threshold";
  if (is_integer(spec.dtype)) return "";
  if (history.drift > 0 && judgement.error_over_limit <= 8)
    return "it is only a little beyond its limit, as it would be after a step that magnifies the "
           "earlier drift";
  if (error <= limits.of_a_transform() &&
      judgement.rms_error <= limits.of_a_transform() * data_rms_factor / envelope_factor)
    return "it is off by no more than the rounding of its largest values, which an FFT would "
           "spread";
  if (found.magnitude.rms > 2 * found.typical &&
      judgement.max_abs_error <= 16 * judgement.rms_error &&
      judgement.relative_l2 <= phase_error(longest_extent(spec), limits.judged()))
    return "it is off evenly, by no more than twiddle factors in its own precision would leave in "
           "a spectrum";
  if (spec.size() == history.last_size && error <= 4 * history.last_error)
    return "it is off by no more than the array before it, which explains it if this is a "
           "difference of like values";
  return "";
}

/// Turns a divergence into an agreement if ordinary floating-point practice explains it.
void allow_for_practice(Judgement& judgement, const Pair& pair, const PairStatistics& found,
                        const std::function<Judgement(Practice)>& judge_with) {
  const ArraySpec& spec = pair.good.spec;
  if (!std::isfinite(judgement.largest_off)) return;
  const auto doubt = [](Judgement& doubtful, const char* reason) {
    doubtful.verdict = Verdict::inconclusive;
    doubtful.reason = reason;
  };
  if (found.neighbours && !found.few_levels)
    return doubt(judgement,
                 "a few values are their neighbours', as they would be if the nearest pixel was "
                 "found in float32");
  if (found.whole || found.few_levels) {
    const bool mask =
        found.few_levels && found.typical == found.magnitude.largest && found.typical > 0;
    const bool counts = spec.rank() == 1 && found.differs.size() == 1 &&
                        are_moved_counts(pair.bad.read({}), pair.good.read({}));
    if (counts || (found.interpolated && !found.few_levels) ||
        (found.whole && are_rounding_steps(judgement, found.magnitude, mask ? found.typical : 1)))
      excuse_as_coarse(judgement, fell_the_other_way);
    return;
  }
  if (found.half) return;
  Judgement wider = judge_with(Practice::cancellation);
  if (wider.verdict == Verdict::diverged && !found.biased) {
    wider = judge_with(Practice::positions);
    // The phases of a spectrum's peaks would hide any error in its other values.
    if (is_complex(spec.dtype) && wider.max_abs_error > one_percent * found.typical) return;
  }
  // With no code to try, an error of this size could as well come from 11-bit values.
  const bool large = wider.relative_l2 > 0x1p-14;
  if (wider.verdict == Verdict::diverged || (large && (found.biased || found.shared))) return;
  if (large)
    doubt(wider,
          "cancellation, positions or phases in float32 could leave errors of this size, and so "
          "could half precision or TF32");
  judgement = wider;
}

/// Compares the arrays' positions in space. The same values elsewhere are another image, such as a
/// mirror image.
void judge_placement(StageReport& report, const Pair& pair) {
  const std::string how = misplacement(pair.bad.spec, pair.good.spec);
  if (!how.empty()) {
    report.judgement.verdict = Verdict::diverged;
    report.judgement.reason = how;
    report.mismatch = "misplaced";
    report.nothing_finite = false;
  }
  if (origin_of(pair.bad.spec).has_value() != origin_of(pair.good.spec).has_value())
    report.warnings.emplace_back("only one of the two says where it lies in space");
}

}  // namespace

bool comparable(const ArraySpec& a, const ArraySpec& b) {
  return a.shape() == b.shape() && is_complex(a.dtype) == is_complex(b.dtype);
}

StageReport reshaped(const ArraySpec& now, const ArraySpec& before) {
  return {
      .judgement = {.verdict = Verdict::diverged,
                    .basis = "none",
                    .reason = fmt::format("it is {}, and was {}", describe(now), describe(before))},
      .mismatch = "reshaped"};
}

StageReport judge_pair(Pair pair, const Rules& rules, History& history, const Monitor& monitor) {
  if (!comparable(pair.good.spec, pair.bad.spec)) return reshaped(pair.bad.spec, pair.good.spec);
  const ArraySpec& spec = pair.good.spec;
  StageReport report{.spec = spec.as(pair.bad.spec.dtype), .coverage = 1};
  if (spec.dtype != pair.bad.spec.dtype) {
    report.warnings.push_back(fmt::format("it is {}, and was {}; the values are compared",
                                          name_of(pair.bad.spec.dtype), name_of(spec.dtype)));
  }
  std::erase_if(pair.also_good, [&](const Source& other) { return !comparable(other.spec, spec); });

  const std::vector<Box> blocks = blocks_of(whole_box(spec));
  const PairStatistics found = measure_pair(pair, blocks, monitor.part(0, 2));
  const auto judge_after = [&](const History& earlier, Practice practice = Practice::careful) {
    const PairLimits limits(pair, rules, earlier, found);
    Judge whole(found.magnitude);
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      monitor.part(1, 2).report(static_cast<double>(i) / static_cast<double>(blocks.size()));
      if (!found.differs[i]) continue;
      whole.add(pair.bad.read_box(blocks[i], {}), pair.good.read_box(blocks[i], {}),
                limits.in(blocks[i], practice), blocks[i]);
    }
    return whole.conclude(limits.basis());
  };
  // Drift widens a limit only for an array that fails without it. A solver's residual may need that
  // while its estimate does not.
  Judgement& judgement = report.judgement = judge_after({.largest = history.largest});
  const PairLimits limits(pair, rules, history, found);
  if (judgement.verdict == Verdict::diverged && !limits.is_fixed()) {
    if (limits.has_drift()) judgement = judge_after(history);
    if (judgement.verdict == Verdict::diverged)
      allow_for_practice(judgement, pair, found,
                         [&](Practice practice) { return judge_after(history, practice); });
    const std::string explanation = rounding_explanation(judgement, spec, found, limits, history);
    if (judgement.verdict == Verdict::diverged && !explanation.empty()) {
      judgement.verdict = Verdict::inconclusive;
      judgement.reason = explanation;
    }
  }

  if (!found.finite && spec.size() > 0) report.note_nothing_finite("it");
  judge_placement(report, pair);
  history.largest = std::max(history.largest, spec.size());
  history.last_size = spec.size();
  const bool agrees = !is_divergence(judgement.verdict);
  history.last_error = agrees && !is_integer(spec.dtype) ? judgement.max_abs_error : 0;
  if (agrees && !found.few_levels && !is_integer(spec.dtype) &&
      std::isfinite(judgement.relative_l2))
    history.drift = std::max(history.drift, judgement.relative_l2);
  return report;
}

}  // namespace lockstep::diff
