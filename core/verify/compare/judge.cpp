#include "core/verify/compare/judge.hpp"

#include <cmath>
#include <cstring>

#include <fmt/format.h>

#include "core/array/chunks.hpp"

namespace lockstep {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// NaNs count as the same whatever their payload, which hardware does not agree on.
bool same_value(double a, double b) {
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

/// The largest finite magnitude of a chunk.
double largest_in(const Chunk& values, Index count) {
  double largest = 0;
#pragma omp simd reduction(max : largest)
  for (Index i = 0; i < count; ++i) {
    const double size = std::abs(values[i]);
    largest = size > largest && size < infinity ? size : largest;
  }
  return largest;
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
    slack = slack_between(type, reference.spec().dtype);
    may_be_loose = limit.kind == Limit::Kind::per_element && !limit.half && !limit.for_spikes &&
                   !(integers && is_integer(type));
    wide_integers =
        is_integer(type) && integers && size_of(type) == 8 && size_of(reference.spec().dtype) == 8;
  }

  /// Compares the bits, which tell apart integers that a double cannot.
  [[nodiscard]] bool bits_differ(Index i) const {
    return wide_integers &&
           std::memcmp(&tested.memory().bytes()[8 * i], &reference.memory().bytes()[8 * i], 8) != 0;
  }

  Array tested;
  Array reference;
  const Limit& limit;
  Index parts;
  double slack = 0;
  bool may_be_loose = false;
  bool wide_integers = false;
};

/// `marks`, unless it is empty, gets a 2 for each element that is off, and a 1 for each other that
/// is beyond the RMS.
Tally tally_chunk(const Pairing& pair, Range run, double scale, double rms,
                  std::span<std::uint8_t> marks = {}) {
  const Limit& limit = pair.limit;
  const Chunk ours(pair.tested, run);
  const Chunk theirs(pair.reference, run);
  const bool per_element = limit.kind == Limit::Kind::per_element;
  const Chunk limits(limit.per_element, per_element ? run : Range{});
  Tally tally;
  Index last_off = -1;
  const auto count_off = [&](Index i, double error) {
    tally.largest_off = std::max(tally.largest_off, error);
    const Index element = (run.from + i) / pair.parts;
    if (std::exchange(last_off, element) != element) ++tally.off;
    if (!marks.empty()) marks[element] = 2;
  };
  for (Index i = 0; i < run.size(); ++i) {
    const double allowed =
        per_element ? limits[i] : limit.uniform + limit.relative * std::abs(theirs[i]);
    if (pair.may_be_loose && allowed > one_percent * std::max(std::abs(theirs[i]), rms))
      ++tally.loose;
    if (same_value(ours[i], theirs[i]) && !pair.bits_differ(run.from + i)) continue;
    ++tally.different;
    if (!std::isfinite(ours[i]) || !std::isfinite(theirs[i])) {
      count_off(i, infinity);
      ++tally.misplaced;
      tally.consider({infinity, infinity}, run.from + i);
      continue;
    }
    const double error = std::abs(ours[i] - theirs[i]);
    tally.max_error = std::max(tally.max_error, error);
    tally.squared_error += (error / scale) * (error / scale);
    const double slack = pair.slack + limit.slack_at(theirs[i]);
    if (limit.kind == Limit::Kind::same_bits || error > allowed + slack) count_off(i, error);
    tally.consider({allowed + slack > 0 ? error / (allowed + slack) : infinity, error},
                   run.from + i);
    if (limit.rms > 0 && error > slack &&
        tally.add_share((error - slack) / (allowed * limit.rms)) && !marks.empty())
      marks[(run.from + i) / pair.parts] |= 1U;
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
  return std::ranges::max(map_chunks(
      array.size(), [&](Range run) { return largest_in(Chunk(array, run), run.size()); }));
}

Array mark_off(const Array& tested, const Array& reference, const Limit& limit) {
  const Pairing pair(tested, reference, limit);
  Array marks(tested.spec().as(DType::uint8));
  for_each_chunk(pair.tested.size(),
                 [&](Range run) { tally_chunk(pair, run, 1, 0, marks.writable<std::uint8_t>()); });
  const auto values = marks.writable<std::uint8_t>();
  const int least = std::ranges::any_of(values, [](int mark) { return mark > 1; }) ? 2 : 1;
  for (std::uint8_t& mark : values) mark = mark >= least ? 1 : 0;
  return marks;
}

bool are_rounding_steps(const Judgement& judgement, const Magnitude& reference, double step) {
  if (!(judgement.largest_off <= step) || judgement.diffuse || reference.largest > 65535 * step ||
      reference.count < 1024)
    return false;
  // A value falls the other way with the probability of its error, in steps.
  const auto count = static_cast<double>(reference.count);
  const double likely = 0x1p-23 * count * std::max(24 * reference.rms / step, 32.0);
  return static_cast<double>(judgement.elements_off) <= likely + 3 * std::sqrt(likely);
}

bool are_moved_counts(const Array& tested, const Array& reference) {
  constexpr Index most_bins = Index{1} << 16;
  if (!is_integer(reference.spec().dtype) || reference.spec().rank() != 1 ||
      reference.size() > most_bins)
    return false;
  double total = 0;
  double crossing = 0;
  double moves = 0;
  bool rising = true;  // Sorted values and offsets are no histogram.
  for (Index bin = 0; bin < reference.size(); ++bin) {
    if (reference.at(bin) < 0) return false;
    rising = rising && (bin == 0 || reference.at(bin) >= reference.at(bin - 1));
    total += reference.at(bin);
    crossing += tested.at(bin) - reference.at(bin);
    moves += std::abs(crossing);
  }
  // A value's place is off by about epsilon times the number of its bin.
  const double likely = 0x1p-23 * total * static_cast<double>(reference.size());
  return crossing == 0 && moves > 0 && !rising && total < 0x1p32 &&
         moves <= std::min(likely + 3 * std::sqrt(likely), total / 1000);
}

void doubt_if_far_apart(Judgement& judgement) {
  if (judgement.verdict == Verdict::rounding && judgement.relative_l2 > one_percent) {
    judgement.verdict = Verdict::inconclusive;
    judgement.reason +=
        judgement.reason.empty() ? "they differ by over 1%" : ", but they differ by over 1%";
  }
}

void excuse_as_coarse(Judgement& judgement, const std::string& reason) {
  judgement.verdict = Verdict::rounding;
  judgement.coarse = reason;
  judgement.error_over_limit = not_measured;
  judgement.elements_off = 0;
  if (judgement.worst) judgement.worst->limit = 0;
}

void Magnitude::add(const Array& block) {
  const Array parts = parts_of(block);
  if (parts.size() == 0) return;
  // Each chunk's squares are taken relative to its largest value, to keep them in range.
  const auto chunks = map_chunks(parts.size(), [&](Range run) {
    const Chunk values(parts, run);
    const double own = largest_in(values, run.size());
    const double scale = 1 / std::max(own, std::numeric_limits<double>::min());
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (Index i = 0; i < run.size(); ++i) {
      const double share = std::abs(values[i]) * scale;
      squares += share < 2 ? share * share : 0;
    }
    return std::pair(own, std::sqrt(squares / static_cast<double>(count + parts.size())) / scale);
  });
  rms *= std::sqrt(static_cast<double>(count) / static_cast<double>(count + parts.size()));
  count += parts.size();
  for (const auto& [own, share] : chunks) {
    largest = std::max(largest, own);
    rms = std::hypot(rms, share);
  }
}

void Tally::add(const Tally& other) {
  max_error = std::max(max_error, other.max_error);
  largest_off = std::max(largest_off, other.largest_off);
  squared_error += other.squared_error;
  different += other.different;
  off += other.off;
  misplaced += other.misplaced;
  loose += other.loose;
  squared_share += other.squared_share;
  beyond_rms += other.beyond_rms;
  consider(other.worst_score, other.worst);
}

bool Tally::add_share(double share) {
  squared_share += std::pow(std::min(share, rms_clip), 2);
  beyond_rms += share > 1 ? 1 : 0;
  return share > 1;
}

void Tally::consider(std::pair<double, double> score, Index offset) {
  if (score <= worst_score) return;
  worst_score = score;
  worst = offset;
}

void Judge::add(const Array& ours, const Array& theirs, const Limit& limit, const Box& block) {
  const Pairing pair(ours, theirs, limit);
  coarse_ = limit.coarse;
  const auto before = total_.worst_score;
  for (const Tally& tally : map_chunks(pair.reference.size(), [&](Range run) {
         return tally_chunk(pair, run, scale(), reference_.rms);
       })) {
    total_.add(tally);
  }
  if (total_.worst_score == before) return;
  const Index at = total_.worst;
  Shape index = theirs.spec().position(at / pair.parts);
  for (std::size_t axis = 0; axis < index.size(); ++axis) index[axis] += block[axis].from;
  const char* part = at % 2 == 0 ? "real" : "imaginary";
  worst_ = {index, pair.tested.at(at), pair.reference.at(at),
            limit_at(limit, at) + limit.relative * std::abs(pair.reference.at(at)) +
                limit.slack_at(pair.reference.at(at)),
            pair.parts == 2 ? part : ""};
}

Judgement Judge::conclude(const std::string& basis) const {
  const auto size = static_cast<double>(reference_.count);
  const double rms_error = std::sqrt(total_.squared_error / size);
  Judgement result{.verdict = Verdict::identical,
                   .basis = basis,
                   .max_abs_error = total_.max_error,
                   .relative_l2 = rms_error > 0 ? rms_error / (reference_.rms / scale()) : 0,
                   .elements_off = total_.off,
                   .largest_off = total_.largest_off,
                   .rms_error = rms_error * scale()};
  if (total_.different == 0) return result;
  result.verdict = total_.off > 0 ? Verdict::diverged : Verdict::rounding;
  const double over_rms = std::sqrt(total_.squared_share / size);
  result.error_over_limit = std::max(total_.worst_score.first, over_rms);
  if (over_rms > 1) result.beyond_rms = total_.beyond_rms;
  if (total_.off == 0 && over_rms > 1) {
    result.verdict = Verdict::diverged;
    result.diffuse = true;
    result.elements_off =
        std::max<Index>(1, total_.beyond_rms / (worst_ && !worst_->part.empty() ? 2 : 1));
    result.largest_off = total_.max_error;
    result.reason = fmt::format(
        "the RMS error is {:.2g} times its limit, though no one element is beyond its own",
        over_rms);
  }
  if (result.verdict == Verdict::rounding) result.coarse = coarse_;
  result.worst = worst_;
  if (total_.misplaced > 0) {
    result.reason = fmt::format("NaN or infinity falls in different places ({})", total_.misplaced);
  }
  note_loose_share(result, static_cast<double>(total_.loose) / size, reference_.rms);
  return result;
}

void note_loose_share(Judgement& judgement, double share, double rms) {
  // A wide limit hides nothing if the sides agree far within it.
  const bool apart =
      judgement.relative_l2 > one_percent / 10 || judgement.max_abs_error > one_percent * rms;
  if (judgement.verdict != Verdict::rounding || share <= one_percent || !apart) return;
  judgement.verdict = Verdict::inconclusive;
  judgement.too_loose = true;
  judgement.reason = fmt::format(
      "the sides differ by up to {:.2g}, and rounding alone could move {:.3g}% of the elements by "
      "over 1%, so a defect could hide",
      judgement.max_abs_error, 100 * share);
}

Judgement judge(const Array& ours, const Array& theirs, const Limit& limit) {
  Magnitude magnitude;
  magnitude.add(theirs);
  Judge whole(magnitude);
  whole.add(ours, theirs, limit, whole_box(theirs.spec()));
  Judgement judgement = whole.conclude(limit.basis);
  if (judgement.verdict != Verdict::diverged) return judgement;
  if ((limit.moved_counts && are_moved_counts(ours, theirs)) ||
      (limit.step > 0 && are_rounding_steps(judgement, magnitude, limit.step)))
    excuse_as_coarse(judgement, fell_the_other_way);
  return judgement;
}

Judgement judge_choice(const Array& tested, const Array& reference, const Array& reference_cost,
                       const Limit& cost_limit) {
  Judgement result = judge(tested, reference, {.basis = "least cost"});
  const double choice = tested.at(0);
  if (!result.worst || !std::isfinite(choice)) return result;

  const Grid grid = grid_of(reference_cost.spec());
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
