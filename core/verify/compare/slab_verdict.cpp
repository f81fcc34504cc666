#include "core/verify/compare/slab_verdict.hpp"

#include <cmath>

#include <fmt/format.h>

#include "core/array/chunks.hpp"

namespace lockstep {
namespace {

constexpr double bins_per_octave = 64;

/// A real divergence is worse than a change of last bits, whose error is infinitely over its limit.
bool is_worse(const Judgement& a, const Judgement& b) {
  const bool only_bits = a.basis == same_bits_basis;
  if (a.verdict == b.verdict && only_bits != (b.basis == same_bits_basis)) return !only_bits;
  return OutputJudgement{a}.is_worse_than({b});
}

}  // namespace

void place_in_whole(StageReport& report, const Slab& slab) {
  if (report.spec.rank() != slab.output.rank()) return;  // Nothing was judged.
  report.spec = slab.output.as(report.spec.dtype);
  if (auto& worst = report.judgement.worst) {
    for (std::size_t axis = 0; axis < worst->index.size(); ++axis)
      worst->index[axis] += slab.valid[axis].from;
  }
}

void merge_part(StageReport& all, StageReport part) {
  if (all.elements_checked == 0 || all.nothing_finite ||
      (!part.nothing_finite && is_worse(part.judgement, all.judgement)))
    std::swap(all, part);
  Judgement& judgement = all.judgement;
  judgement.max_abs_error = std::fmax(judgement.max_abs_error, part.judgement.max_abs_error);
  judgement.relative_l2 = std::fmax(judgement.relative_l2, part.judgement.relative_l2);
  judgement.elements_off += part.judgement.elements_off;
  all.elements_checked += part.elements_checked;
  if (judgement.coarse.empty()) judgement.coarse = part.judgement.coarse;
  all.unwritten += part.unwritten;
  all.unsteady = all.unsteady || part.unsteady;
  if (all.faults.empty()) all.faults = part.faults;
}

void SlabVerdict::add(StageTrial part, Range range) {
  const Slab slab = part.work.slab.value_or(Slab());
  StageReport& report = part.report;
  Judgement& judgement = report.judgement;
  ++slabs_;
  inputs_ = slab.wholes;
  totals_.add(
      execute::totals_of(step_, {part.counts, report.seconds, {}, report.compiler}, slab, range));
  reference_seconds_ += report.reference_seconds;
  repeatable_ = repeatable_ && report.repeatable;
  excused_ = excused_ || part.excused;
  if (drift_warning_.empty()) drift_warning_ = part.drift_warning;
  if (!part.tested.empty()) keep(tested_, part.tested.front(), slab);
  if (!part.expected.outputs.empty()) {
    const Array& reference = part.expected.outputs.front();
    Magnitude own;
    own.add(reference);
    reference_.add(reference);
    const double root = std::sqrt(static_cast<double>(own.count));
    error_norm_ = std::hypot(error_norm_, judgement.rms_error * root);
    if (own.rms > 0) drift_norm_ = std::hypot(drift_norm_, report.drift * own.rms * root);
    keep(expected_, reference, slab);
    for (const Limit& limit : part.expected.limits) {
      if (limit.kind == Limit::Kind::uniform) limit_ = limit;
      if (limit.kind != Limit::Kind::per_element) continue;
      if (!limit.half && !is_integer(reference.spec().dtype)) count_wide_limits(reference, limit);
      keep(limits_, limit.per_element, slab);
    }
  }
  if (judgement.verdict == Verdict::inconclusive && std::exchange(judgement.too_loose, false)) {
    judgement.verdict = Verdict::rounding;
    judgement.reason.clear();
  }
  report.elements_checked = report.spec.size();
  place_in_whole(report, slab);
  merge_part(report_, std::move(report));
}

void SlabVerdict::count_wide_limits(const Array& reference, const Limit& limit) {
  const Array parts = parts_of(reference);
  const auto chunks = map_chunks(parts.size(), [&](Range run) {
    const Chunk values(parts, run);
    const Chunk limits(limit.per_element, run);
    std::map<int, Index> bins;
    for (Index i = 0; i < run.size(); ++i) {
      if (limits[i] > one_percent * std::abs(values[i]))
        ++bins[static_cast<int>(
            std::round(bins_per_octave * std::fmin(std::log2(limits[i]), 1024)))];
    }
    return bins;
  });
  for (const auto& bins : chunks) {
    for (const auto& [bin, count] : bins) wide_limits_[bin] += count;
  }
}

void SlabVerdict::keep(std::optional<execute::ScratchArray>& whole, const Array& part,
                       const Slab& slab) {
  if (!scratch_) return;
  ArraySpec spec = slab.output.as(part.spec().dtype);
  Box box = slab.valid;
  if (part.spec().rank() > spec.rank()) {  // The limits of a complex array are for each part.
    spec.axes.push_back(part.spec().axes.back());
    box.push_back({0, 2});
  }
  if (!whole) whole.emplace(spec, scratch_);
  whole->write(box, part);
}

StageTrial SlabVerdict::conclude(const Parameters& parameters) const {
  StageTrial trial{.report = report_,
                   .work = {step_.declaration},
                   .counts = totals_.counts,
                   .slabs = slabs_,
                   .drift_warning = drift_warning_};
  StageReport& report = trial.report;
  report.elements_checked = 0;
  report.seconds = totals_.seconds;
  report.reference_seconds = reference_seconds_;
  report.repeatable = repeatable_;
  report.warnings = step_.warnings(inputs_, parameters, totals_.counts);
  if (report.coverage > 0) {
    const auto count = static_cast<double>(reference_.count);
    const double norm = reference_.rms * std::sqrt(count);
    report.judgement.relative_l2 = error_norm_ > 0 ? error_norm_ / norm : 0;
    if (norm > 0) report.drift = drift_norm_ / norm;
    Index loose = 0;
    for (const auto& [bin, limits] : wide_limits_)
      loose += std::exp2(bin / bins_per_octave) > one_percent * reference_.rms ? limits : 0;
    note_loose_share(report.judgement, static_cast<double>(loose) / count, reference_.rms);
    if (excused_) doubt_if_far_apart(report.judgement);
  }
  if (tested_ && tested_->is_complete()) trial.tested = {tested_->mapped()};
  if (expected_ && expected_->is_complete())
    trial.expected = {
        {expected_->mapped()},
        {limits_ ? Limit{Limit::Kind::per_element, "envelope", 0, limits_->mapped()} : limit_}};
  return trial;
}

}  // namespace lockstep
