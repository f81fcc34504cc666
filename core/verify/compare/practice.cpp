#include "core/verify/compare/practice.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_set>

#include "core/array/chunks.hpp"
#include "core/array/make.hpp"
#include "core/base/random.hpp"
#include "core/verify/compare/cancellation.hpp"
#include "core/verify/compare/positions.hpp"
#include "core/verify/compare/reference.hpp"

namespace lockstep {
namespace {

/// A value of few bits was not rounded, so it lies on a threshold only if it is meant to.
bool is_round(double value) {
  int exponent = 0;
  return !(std::fmod(std::frexp(std::abs(value), &exponent), 0x1p-12) > 0);
}

/// The distance between the values that a result can take: 1 for whole numbers, the greater value
/// of a mask, and otherwise 0.
double step_of(const Array& array) {
  const Array parts = parts_of(array);
  const double largest = largest_magnitude(parts);
  bool whole = true;
  bool mask = largest > 0;
  for (const Index i : sample_of(parts.size())) {
    const double value = parts.at(i);
    whole = whole && value == std::floor(value);
    mask = mask && (value == 0 || value == largest);
  }
  if (mask) return largest;
  return whole ? 1 : 0;
}

/// The limits of one output, in ever wider steps.
class Widening {
 public:
  Widening(const StageCase& work, std::size_t output, const Array& tested, const Array& reference,
           const Sides& sides, bool may_run, const Monitor& monitor)
      : work_(work),
        output_(output),
        tested_(tested),
        reference_(reference),
        sides_(sides),
        may_run_(may_run),
        monitor_(monitor),
        built_in_(built_in_case(work)),
        against_(reference_for(*work.stage, sides)),
        judged_(storage_of(judged_precision(work, sides))) {
    if (built_in_ && output >= built_in_->stage->outputs.size()) built_in_.reset();
    const Derivation derived = work.derive();
    for (const Buffer& buffer : derived.program.value_or(Program()).buffers)
      half_ = std::max(half_, buffer.half);
    axes_ =
        built_in_ && output == 0 ? built_in_->derive().mixed_axes : image_axes(reference.spec());
    std::erase_if(axes_, [&](int axis) { return axis >= reference.spec().rank(); });
  }

  [[nodiscard]] Limit for_variation(Limit limit) const {
    if (limit.kind != Limit::Kind::per_element) return limit;
    if (!built_in_ && errors_are_shared(tested_, reference_) &&
        !is_pointwise(work_.inputs, probe()))
      limit.rms = 0;
    if (!built_in_ && !passes(limit)) limit = for_cancellation(limit);
    return half_ && !passes(limit) ? for_half_arithmetic(limit, *half_) : limit;
  }

  [[nodiscard]] Limit for_practice(Limit limit) const {
    const bool floats = limit.kind == Limit::Kind::per_element;
    limit = for_variation(limit);
    if (against_ == ReferenceKind::repeats && !sides_.recorded) return limit;
    if (!passes(limit)) limit = for_ties(limit);
    if (passes(limit)) return limit;
    const double shift = position_error(extent(), judged_);
    if (!built_in_ && ((took_other_neighbours(tested_, reference_, shift) && only_picks()) ||
                       (are_rounded_interpolations(tested_, reference_, shift) &&
                        !is_pointwise(work_.inputs, probe()))))
      return for_the_errors_seen(limit);
    if (!floats) return limit;
    const std::optional<Limit> wide = for_positions(limit);
    // Where the wider limit fails too, it still shows best which elements are wrong.
    return wide && (!passes(*wide) || !has_another_cause()) ? *wide : limit;
  }

 private:
  [[nodiscard]] const Array& input() const { return work_.inputs.at("input"); }

  [[nodiscard]] Index extent() const {
    return std::max(longest_extent(input().spec()), longest_extent(reference_.spec()));
  }

  [[nodiscard]] bool passes(const Limit& limit) const {
    return judge(tested_, reference_, limit).verdict != Verdict::diverged;
  }

  [[nodiscard]] std::optional<Array> reference_on(const Arrays& inputs) const {
    return probe_reference(work_, inputs, output_, sides_, monitor_);
  }

  [[nodiscard]] std::optional<Array> code_on(const Arrays& inputs) const {
    return may_run_ ? probe_code(work_, inputs, output_, sides_.tested, monitor_) : std::nullopt;
  }

  /// Runs the CPU function if there is one, and otherwise the code itself.
  [[nodiscard]] Probe probe() const {
    return std::bind_front(
        against_ == ReferenceKind::function ? &Widening::reference_on : &Widening::code_on, this);
  }

  /// Whether the result stays as it is when the input changes below its 12th bit, as that of code
  /// which takes its input in half precision or TF32 does.
  [[nodiscard]] bool ignores_low_bits() const {
    if (half_ || input().spec().dtype != DType::float32) return false;
    const auto values = input().values<float>();
    Arrays inputs = work_.inputs;
    inputs["input"] = array_from(input().spec(), [&](Index i) {
      const auto bits = std::bit_cast<std::uint32_t>(values[i]);
      return std::bit_cast<float>((bits & ~0xfffU) | (-bits & 0xfffU));
    });
    const std::optional<Array> result =
        same_bits(inputs["input"], input()) ? std::nullopt : code_on(inputs);
    return result && same_bits(*result, tested_);
  }

  [[nodiscard]] Limit for_cancellation(const Limit& limit) const {
    Envelope envelope(reference_);
    if (work_.stage->comparison.transform ||
        !include_cancellation(envelope, work_.inputs, reference_, probe(), judged_) ||
        ignores_low_bits())
      return limit;
    Limit wide = std::move(envelope).widened(limit, axes_);
    wide.coarse = cancelled_terms;
    return wide;
  }

  [[nodiscard]] Limit for_half_arithmetic(const Limit& limit, Half half) const {
    if (is_biased(tested_, reference_) &&
        judge(tested_, reference_, {}).relative_l2 > epsilon_of(half) / 2)
      return limit;
    Envelope envelope(reference_);
    envelope.include_sizes(reference_, epsilon_of(half) / 2);
    envelope.include_error(epsilon_of(half) / 2 * typical_magnitude(reference_, false));
    Limit wide = std::move(envelope).widened(limit, {});
    wide.coarse = "its errors are those of arithmetic in " + name_of(half);
    return wide;
  }

  /// How far each element jumps when the inputs move by a few units in the last place: all up, all
  /// down, and each its own way. There are none to be had if nothing moves or no reference runs.
  [[nodiscard]] std::optional<Array> jumps() const {
    if (is_integer(input().spec().dtype)) return std::nullopt;
    const double units = (built_in_ ? 4 : 16) * epsilon_of(judged_);
    const double typical = typical_magnitude(reference_, false);
    const Array plain = parts_of(reference_);
    Array largest(plain.spec().as(DType::float64));
    const Array given = parts_of(input());
    for (int way = 0; way < 4; ++way) {
      Arrays inputs = work_.inputs;
      inputs["input"] = array_from(input().spec(), [&](Index i) {
        const bool up = (way % 2 == 0) == (way < 2 || (Random(0).bits(i) & 1U) == 0);
        const double value = given.at(i);
        return is_round(value) ? value : value * (up ? 1 + units : 1 - units);
      });
      const auto result = same_bits(inputs["input"], input()) ? std::nullopt : reference_on(inputs);
      if (!result) return std::nullopt;
      const auto sizes = largest.writable<double>();
      for_each_chunk(plain.size(), [&](Range run) {
        const Chunk before(plain, run);
        const Chunk after(parts_of(*result), run);
        for (Index i = 0; i < run.size(); ++i) {
          const double jump = std::abs(after[i] - before[i]);
          const bool whole =
              after[i] == std::floor(after[i]) && before[i] == std::floor(before[i]) && jump == 1;
          if (std::isfinite(jump) &&
              (whole || jump > 1e-3 * std::max(std::abs(before[i]), typical)))
            sizes[run.from + i] = std::max(sizes[run.from + i], jump);
        }
      });
    }
    return largest;
  }

  [[nodiscard]] Limit for_ties(Limit limit) const {
    std::optional<Array> moves;
    if (built_in_ && output_ == 0 && built_in_->stage->comparison.ties) {
      moves =
          built_in_->stage->comparison.ties(built_in_->inputs.at("input"), built_in_->parameters);
    } else if (!built_in_ || limit.kind == Limit::Kind::same_bits) {
      moves = jumps();
    }
    const bool reduces = 4 * reference_.size() < input().size();
    const bool from_floats = !is_integer(input().spec().dtype);
    limit.moved_counts = !built_in_ && reduces && from_floats;
    if (!built_in_ && !moves && (from_floats || !reduces)) limit.step = step_of(reference_);
    return moves && largest_magnitude(*moves) > 0 ? with_moves(limit, *moves) : limit;
  }

  static Limit with_moves(Limit limit, const Array& moves) {
    const bool per_element = limit.kind == Limit::Kind::per_element;
    // A jump was measured on an input that is a little off.
    limit.per_element = array_from(moves.spec(), [&](Index i) {
      return 1.01 * moves.at(i) + (per_element ? limit.per_element.at(i) : 0);
    });
    limit.kind = Limit::Kind::per_element;
    limit.coarse = fell_the_other_way;
    return limit;
  }

  /// Whether, wherever the sides differ, each has a value of the input or a border's 0.
  [[nodiscard]] bool only_picks() const {
    const std::vector<double> ours = values_of(tested_);
    const std::vector<double> theirs = values_of(reference_);
    std::unordered_set<double> wanted;
    for (std::size_t i = 0; i < ours.size(); ++i) {
      if (ours[i] != theirs[i]) wanted.insert({ours[i], theirs[i]});
    }
    wanted.erase(0);
    for (const double value : values_of(input())) wanted.erase(value);
    return wanted.empty();
  }

  /// Allows just this result, once its errors as a whole are known to be sound.
  [[nodiscard]] Limit for_the_errors_seen(const Limit& limit) const {
    const Array moves = array_from(reference_.spec().as(DType::float64), [&](Index i) {
      return std::abs(tested_.at(i) - reference_.at(i));
    });
    Limit wide = with_moves(limit, moves);
    wide.rms = 0;
    return wide;
  }

  [[nodiscard]] std::optional<Limit> for_positions(const Limit& limit) const {
    const Comparison comparison =
        built_in_ ? built_in_->stage->comparison : work_.stage->comparison;
    const bool complex = is_complex(reference_.spec().dtype);
    const bool transform =
        built_in_ ? comparison.spectrum && (complex || is_complex(input().spec().dtype))
                  : complex || comparison.transform;
    if (built_in_ && !transform && comparison.interpolated_axes == 0) return std::nullopt;
    if (!built_in_ && !transform && is_pointwise(work_.inputs, probe())) return std::nullopt;
    const double shift = position_error(extent(), judged_);
    Envelope envelope(reference_);
    envelope.include_slopes(shift, axes_, transform);
    if (transform)
      envelope.include_error(phase_error(extent(), judged_) * typical_magnitude(reference_, true));
    if (const int axes =
            std::min<int>(comparison.interpolated_axes, static_cast<int>(axes_.size()));
        axes > 0) {
      Arrays inputs = work_.inputs;
      inputs["input"] = displaced(input(), axes, shift);
      const auto moved = reference_on(inputs);
      const auto plain = reference_on(work_.inputs);
      if (moved && plain) envelope.include_difference(*moved, *plain);
    }
    // At some frequencies the errors of the phases keep in step with the largest component.
    const double spike =
        transform ? phase_error(extent(), judged_) / 2 * largest_magnitude(reference_) : 0;
    Limit wide = std::move(envelope).widened(limit, axes_, spike);
    wide.coarse = coarse_positions;
    return wide;
  }

  /// Whether errors that are as small as those of positions show that they are something else.
  [[nodiscard]] bool has_another_cause() const {
    if (is_biased(tested_, reference_)) return true;
    if (half_ || is_integer(tested_.spec().dtype)) return false;
    return has_half_precision(tested_) ||
           (may_run_ &&
            rounds_data_coarsely(work_, output_, tested_, reference_, sides_.tested, monitor_));
  }

  const StageCase& work_;
  std::size_t output_;
  const Array& tested_;
  const Array& reference_;
  const Sides& sides_;
  bool may_run_;
  const Monitor& monitor_;
  std::optional<StageCase> built_in_;
  ReferenceKind against_;
  DType judged_;
  std::optional<Half> half_;
  std::vector<int> axes_;
};

Expectation widen(const StageCase& work, Expectation expected, const std::vector<Array>& tested,
                  const std::function<Limit(std::size_t, const Array&, const Limit&)>& wider) {
  if (!work.stage->reference_spec || work.slab) return expected;
  for (std::size_t i = 0; i < tested.size(); ++i) {
    Limit& limit = expected.limits[i];
    if (limit.basis == "tolerance" || limit.basis == same_bits_basis) continue;
    const Judgement judgement = judge(tested[i], expected.outputs[i], limit);
    if (judgement.verdict == Verdict::diverged && std::isfinite(judgement.largest_off))
      limit = wider(i, expected.outputs[i], limit);
  }
  return expected;
}

}  // namespace

Expectation allow_for_practice(const StageCase& work, Expectation expected,
                               const std::vector<Array>& tested, const Sides& sides, bool may_run,
                               const Monitor& monitor) {
  return widen(
      work, std::move(expected), tested,
      [&](std::size_t i, const Array& reference, const Limit& limit) {
        return Widening(work, i, tested[i], reference, sides, may_run, monitor).for_practice(limit);
      });
}

Expectation allow_for_variation(const StageCase& work, Expectation first,
                                const std::vector<Array>& later, const Sides& sides,
                                const Monitor& monitor) {
  return widen(
      work, std::move(first), later,
      [&](std::size_t i, const Array& reference, const Limit& limit) {
        return Widening(work, i, later[i], reference, sides, true, monitor).for_variation(limit);
      });
}

bool rounds_data_coarsely(const StageCase& work, std::size_t output, const Array& tested,
                          const Array& reference, Side& side, const Monitor& monitor) {
  const Array& input = work.inputs.at("input");
  if (is_integer(input.spec().dtype)) return false;
  // The second difference over a step of about half precision's last place leaves only its noise.
  std::vector<Array> results;
  for (const double sign : {1, -1}) {
    const Array given = parts_of(input);
    Arrays inputs = work.inputs;
    inputs["input"] = array_from(input.spec(), [&](Index i) {
      return given.at(i) * (1 + sign * 0x1p-9 * (2 * Random(0).uniform(i) - 1));
    });
    const std::optional<Array> result = probe_code(work, inputs, output, side, monitor);
    if (!result) return false;
    results.push_back(parts_of(*result));
  }
  const Array ours = parts_of(tested);
  const Array theirs = parts_of(reference);
  const double unit = largest_magnitude(theirs);
  double noise = 0;
  double errors = 0;
  double values = 0;
  for (const Index i : sample_of(ours.size())) {
    const double error = std::pow((ours.at(i) - theirs.at(i)) / unit, 2);
    const double second =
        std::pow((results[0].at(i) + results[1].at(i) - 2 * ours.at(i)) / unit, 2) / 6;
    if (!std::isfinite(error + second)) continue;
    noise += std::min(second, error);  // A jump at a threshold is no noise.
    errors += error;
    values += std::pow(theirs.at(i) / unit, 2);
  }
  const double ordinary = 12 * epsilon_of(coarser_of(tested.spec().dtype, reference.spec().dtype));
  return noise > 0.1 * errors && noise > ordinary * ordinary * values;
}

}  // namespace lockstep
