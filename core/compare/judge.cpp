#include "core/compare/judge.hpp"

#include <cmath>
#include <cstring>

#include <fmt/format.h>

#include "core/compare/chunks.hpp"

namespace lockstep {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// A limit is too wide to judge by if it exceeds this part of the value; and a stage is
/// inconclusive if that holds for over this part of its elements.
constexpr double one_percent = 0.01;

struct Tally {
  double max_error = 0;
  double squared_error = 0;
  Index different = 0;
  Index off = 0;
  Index misplaced = 0;  ///< NaN or infinity on one side only.
  Index loose = 0;
  std::pair<double, double> worst_score{-1, -1};  ///< Error over limit, then error.
  Index worst = 0;

  void add(const Tally& other) {
    max_error = std::max(max_error, other.max_error);
    squared_error += other.squared_error;
    different += other.different;
    off += other.off;
    misplaced += other.misplaced;
    loose += other.loose;
    consider(other.worst_score, other.worst);
  }

  void consider(std::pair<double, double> score, Index offset) {
    if (score <= worst_score) return;
    worst_score = score;
    worst = offset;
  }
};

/// NaNs count as the same whatever their payload, which hardware does not agree on.
bool same_value(double a, double b) {
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

/// The sum of squares of the finite elements, each divided by `scale` to keep it in range.
double sum_of_squares(const Array& array, double scale) {
  const auto sums = map_chunks(array.size(), [&](Range run) {
    const Chunk values(array, run);
    double sum = 0;
    for (Index i = 0; i < run.size(); ++i) {
      if (std::isfinite(values[i])) sum += (values[i] / scale) * (values[i] / scale);
    }
    return sum;
  });
  double total = 0;
  for (const double sum : sums) total += sum;
  return total;
}

double limit_at(const Limit& limit, Index offset) {
  return limit.kind == Limit::Kind::per_element ? limit.per_element.at(offset) : limit.uniform;
}

/// Two arrays of real numbers: those that are judged, or their parts.
struct Pairing {
  Pairing(const Array& ours, const Array& theirs, const Limit& allowed)
      : tested(parts_of(ours)),
        reference(parts_of(theirs)),
        limit(allowed),
        parts(is_complex(ours.spec().dtype) ? 2 : 1) {
    if (tested.spec().shape() != reference.spec().shape())
      throw std::logic_error("arrays of different shapes cannot be judged");
    const DType type = tested.spec().dtype;
    const bool integers = is_integer(reference.spec().dtype);
    if (is_integer(type) && !integers) slack = 0.5;
    wide_integers =
        is_integer(type) && integers && size_of(type) == 8 && size_of(reference.spec().dtype) == 8;
  }

  /// For integers that a double cannot tell apart.
  [[nodiscard]] bool bits_differ(Index i) const {
    return wide_integers &&
           std::memcmp(&tested.memory().bytes()[8 * i], &reference.memory().bytes()[8 * i], 8) != 0;
  }

  Array tested;
  Array reference;
  const Limit& limit;
  Index parts;
  double slack = 0;  ///< An integer result may be the reference's value rounded.
  bool wide_integers = false;
};

/// `marks`, unless it is empty, gets a 1 for each element that is off.
Tally tally_chunk(const Pairing& pair, Range run, double scale, double rms,
                  std::span<std::uint8_t> marks = {}) {
  const Limit& limit = pair.limit;
  const Chunk ours(pair.tested, run);
  const Chunk theirs(pair.reference, run);
  const bool per_element = limit.kind == Limit::Kind::per_element;
  const Chunk limits(limit.per_element, per_element ? run : Range{});
  Tally tally;
  Index last_off = -1;
  const auto count_off = [&](Index i) {
    const Index element = (run.from + i) / pair.parts;
    if (std::exchange(last_off, element) != element) ++tally.off;
    if (!marks.empty()) marks[element] = 1;
  };
  for (Index i = 0; i < run.size(); ++i) {
    const double allowed = per_element ? limits[i] : limit.uniform;
    if (per_element && allowed > one_percent * std::max(std::abs(theirs[i]), rms)) ++tally.loose;
    if (same_value(ours[i], theirs[i]) && !pair.bits_differ(run.from + i)) continue;
    ++tally.different;
    if (!std::isfinite(ours[i]) || !std::isfinite(theirs[i])) {
      count_off(i);
      ++tally.misplaced;
      tally.consider({infinity, infinity}, run.from + i);
      continue;
    }
    const double error = std::abs(ours[i] - theirs[i]);
    tally.max_error = std::max(tally.max_error, error);
    tally.squared_error += (error / scale) * (error / scale);
    if (limit.kind == Limit::Kind::same_bits || error > allowed + pair.slack) count_off(i);
    tally.consider({allowed > 0 ? error / (allowed + pair.slack) : infinity, error}, run.from + i);
  }
  return tally;
}

/// How far the cost at `position` (in samples, give or take `slack`) lies above the least, over the
/// limit, if `sample` is taken as the one that the search settled on.
double excess_over_limit(const Array& cost, const Limit& limit, Index sample, double position,
                         double slack) {
  if (sample < 0 || sample >= cost.size()) return infinity;
  Index best = 0;
  for (Index i = 1; i < cost.size(); ++i) best = cost.at(i) < cost.at(best) ? i : best;
  const double allowed = limit_at(limit, sample) + limit_at(limit, best);
  const double excess = cost.at(sample) - cost.at(best);
  const double offset = position - static_cast<double>(sample);
  if (sample == 0 || sample + 1 == cost.size()) {
    return std::abs(offset) > slack ? infinity : excess / allowed;
  }
  const double curvature = (cost.at(sample - 1) + cost.at(sample + 1)) / 2 - cost.at(sample);
  if (curvature <= 0) return excess / allowed;
  const double vertex =
      std::clamp((cost.at(sample - 1) - cost.at(sample + 1)) / (4 * curvature), -0.5, 0.5);
  const double miss = std::max(0.0, std::abs(offset - vertex) - slack);
  return (excess + curvature * miss * miss) / allowed;
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"identical", "rounding", "inconclusive", "diverged", "failed"};
  return names.at(static_cast<std::size_t>(verdict));
}

double largest_magnitude(const Array& array) {
  return std::ranges::max(map_chunks(array.size(), [&](Range run) {
    const Chunk values(array, run);
    double largest = 0;
    for (Index i = 0; i < run.size(); ++i) {
      if (std::isfinite(values[i])) largest = std::max(largest, std::abs(values[i]));
    }
    return largest;
  }));
}

Array mark_off(const Array& tested, const Array& reference, const Limit& limit) {
  const Pairing pair(tested, reference, limit);
  Array marks(tested.spec().as(DType::uint8));
  for_each_chunk(pair.tested.size(),
                 [&](Range run) { tally_chunk(pair, run, 1, 0, marks.writable<std::uint8_t>()); });
  return marks;
}

Judgement judge(const Array& ours, const Array& theirs, const Limit& limit) {
  const Pairing pair(ours, theirs, limit);
  const Array& tested = pair.tested;
  const Array& reference = pair.reference;
  const auto size = static_cast<double>(reference.size());
  const double largest = largest_magnitude(reference);
  const double scale = largest > 0 ? largest : 1;
  const double squares = sum_of_squares(reference, scale);
  const double rms = scale * std::sqrt(squares / size);
  Tally total;
  for (const Tally& tally : map_chunks(
           reference.size(), [&](Range run) { return tally_chunk(pair, run, scale, rms); })) {
    total.add(tally);
  }

  Judgement result{
      .verdict = Verdict::identical,
      .basis = limit.basis,
      .max_abs_error = total.max_error,
      .relative_l2 = total.squared_error > 0 ? std::sqrt(total.squared_error / squares) : 0,
      .elements_off = total.off};
  if (total.different == 0) return result;
  result.verdict = total.off > 0 ? Verdict::diverged : Verdict::rounding;
  result.error_over_limit = total.worst_score.first;
  const char* part = total.worst % 2 == 0 ? "real" : "imaginary";
  result.worst = {theirs.spec().position(total.worst / pair.parts), tested.at(total.worst),
                  reference.at(total.worst), limit_at(limit, total.worst),
                  pair.parts == 2 ? part : ""};
  if (total.misplaced > 0) {
    result.reason = fmt::format("NaN or infinity falls in different places ({})", total.misplaced);
  } else if (total.off == 0 && total.max_error > 0 &&
             static_cast<double>(total.loose) > one_percent * size) {
    result.verdict = Verdict::inconclusive;
    result.reason = fmt::format(
        "rounding alone could move {:.3g}% of the elements by over 1%, so a defect could hide",
        100 * static_cast<double>(total.loose) / size);
  }
  return result;
}

Judgement judge_choice(const Array& tested, const Array& reference, const Array& reference_cost,
                       const Limit& cost_limit) {
  Judgement result = judge(tested, reference, {.basis = "least cost"});
  const double choice = tested.at(0);
  if (!result.worst || !std::isfinite(choice)) return result;

  const Grid grid = reference_cost.spec().attributes.grid.value_or(Grid{});
  const double epsilon = with_real_type(
      tested.spec().dtype, []<class T>(T) -> double { return std::numeric_limits<T>::epsilon(); });
  const double position = std::clamp((choice - grid.first) / grid.step, -1.0,
                                     static_cast<double>(reference_cost.size()));
  const double slack = 4 * epsilon * std::abs(choice / grid.step);  // The choice's own rounding.
  const auto excess_from = [&](double near) {
    return excess_over_limit(reference_cost, cost_limit, std::llround(near), position, slack);
  };
  result.error_over_limit = std::min(excess_from(position - slack), excess_from(position + slack));
  result.worst->limit = not_measured;
  if (result.error_over_limit <= 1) {
    result.verdict = Verdict::rounding;
    result.elements_off = 0;
  } else {
    result.reason = "the choice is not where the cost is least";
  }
  return result;
}

}  // namespace lockstep
