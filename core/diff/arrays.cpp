#include "core/diff/arrays.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/compare/envelope.hpp"
#include "core/random.hpp"

namespace lockstep::diff {
namespace {

/// What a first pass over both arrays finds.
struct Survey {
  Magnitude magnitude;
  double typical = 0;
  std::vector<bool> differs;  ///< For each block.
};

/// The median magnitude or, if it is more, the RMS without the top hundredth: a transform spreads
/// rounding over an empty background, but a hot pixel must not widen every limit.
double typical_of(std::vector<double> sizes) {
  if (sizes.empty()) return 0;
  std::ranges::sort(sizes);
  const double median = sizes[sizes.size() / 2];
  sizes.resize(sizes.size() - (sizes.size() + 98) / 100);
  double norm = 0;
  for (const double size : sizes) norm = std::hypot(norm, size);
  return std::max(median, norm / std::sqrt(static_cast<double>(sizes.size())));
}

Survey survey(const Pair& pair, const std::vector<Box>& blocks, const Monitor& monitor) {
  const Index stride = pair.good.spec.size() / (1 << 14) + 1;
  Survey found;
  std::vector<double> sizes;
  for (const Box& block : blocks) {
    monitor.report(static_cast<double>(found.differs.size()) / static_cast<double>(blocks.size()));
    const Array good = pair.good.read_box(block, {});
    found.differs.push_back(!same_bits(good, pair.bad.read_box(block, {})));
    found.magnitude.add(good);
    for (Index start = 0; start < good.size(); start += stride) {
      const auto jitter = static_cast<Index>(Random(found.differs.size()).bits(start) % stride);
      const double value = good.at((start + jitter) % good.size());
      if (std::isfinite(value)) sizes.push_back(std::abs(value));
    }
  }
  found.typical = typical_of(std::move(sizes));
  return found;
}

class Limits {
 public:
  Limits(const Pair& pair, const Rules& rules, const History& history, const Survey& found)
      : pair_(pair),
        judged_(coarser_of(pair.good.spec.dtype, pair.bad.spec.dtype)),
        integers_(is_integer(pair.good.spec.dtype) && is_integer(pair.bad.spec.dtype)),
        typical_(found.typical) {
    const double own = rounding_of_sum(
        static_cast<double>(history.largest) / static_cast<double>(pair.good.spec.size()), judged_);
    relative_ = integers_ ? 0 : std::max(own, history.drift);
    spread_ = std::max(found.magnitude.rms, found.magnitude.largest / 64);
    if (is_complex(pair.good.spec.dtype)) typical_ = std::max(typical_, spread_);
    basis_ = history.drift > own ? "type, data and drift" : "type and data";
    if (integers_) basis_ = "exact";
    if (!pair.also_good.empty()) basis_ = "known-good runs";
    if (rules.require_identical) {
      fixed_ = {.basis = "identical bits required"};
    } else if (rules.tolerance) {
      fixed_ = {Limit::Kind::uniform, "tolerance", *rules.tolerance * found.magnitude.largest, {}};
    }
  }

  [[nodiscard]] bool is_fixed() const { return fixed_.has_value(); }
  [[nodiscard]] std::string basis() const { return fixed_ ? fixed_->basis : basis_; }

  /// The largest error that a Fourier transform could leave in any element.
  [[nodiscard]] double of_a_transform() const { return envelope_factor * relative_ * spread_; }

  [[nodiscard]] Limit in(const Box& block) const {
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
    if (is_complex(spec.dtype)) inner.push_back({0, 2});
    limit.per_element = crop(limit.per_element, inner);
    return limit;
  }

 private:
  const Pair& pair_;
  DType judged_;
  bool integers_;
  double typical_;
  double relative_;
  double spread_;
  std::string basis_;
  std::optional<Limit> fixed_;
};

/// Without the step's definition, some errors beyond the limit may still be rounding.
std::string excuse_for(const Judgement& judgement, const ArraySpec& spec, const Limits& limits,
                       const History& history) {
  const double error = judgement.largest_off;
  if (is_integer(spec.dtype)) {
    const bool flips =
        history.drift > 0 && error <= 1 && 100 * judgement.elements_off <= spec.size();
    return flips ? "a few values are off by 1, as the earlier drift could leave them at a threshold"
                 : "";
  }
  if (error <= limits.of_a_transform())
    return "it is off by no more than a Fourier transform would spread from its largest values";
  if (spec.size() == history.last_size && error <= 4 * history.last_error)
    return "it is off by no more than the array before it, which explains it if this is a "
           "difference of like values";
  return "";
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
  const Survey found = survey(pair, blocks, monitor.part(0, 2));
  const Limits limits(pair, rules, history, found);
  Judge whole(found.magnitude);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    monitor.part(1, 2).report(static_cast<double>(i) / static_cast<double>(blocks.size()));
    if (!found.differs[i]) continue;
    whole.add(pair.bad.read_box(blocks[i], {}), pair.good.read_box(blocks[i], {}),
              limits.in(blocks[i]), blocks[i]);
  }
  Judgement& judgement = report.judgement = whole.conclude(limits.basis());
  if (judgement.verdict == Verdict::diverged && !limits.is_fixed()) {
    if (const std::string excuse = excuse_for(judgement, spec, limits, history); !excuse.empty()) {
      judgement.verdict = Verdict::inconclusive;
      judgement.reason = excuse;
    }
  }

  history.largest = std::max(history.largest, spec.size());
  history.last_size = spec.size();
  const bool agrees = !is_divergence(judgement.verdict);
  history.last_error = agrees && !is_integer(spec.dtype) ? judgement.max_abs_error : 0;
  if (agrees && std::isfinite(judgement.relative_l2))
    history.drift = std::max(history.drift, judgement.relative_l2);
  return report;
}

}  // namespace lockstep::diff
