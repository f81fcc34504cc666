#include "core/verify/diagnose/shrink.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "core/base/stopwatch.hpp"
#include "core/verify/compare/reference.hpp"
#include "core/verify/diagnose/error_shape.hpp"
#include "core/verify/diagnose/resize.hpp"

namespace lockstep::diagnose {
namespace {

auto kind_of_failure(const StageReport& report) {
  std::set<Fault::Place> places;
  for (const Fault& fault : report.faults) places.insert(fault.place);
  const Judgement& judgement = report.judgement;
  // The number of the run that failed is not part of the kind of failure.
  const std::string& reason = judgement.reason;
  const std::size_t start = reason.starts_with("on run ") ? reason.find(", ") + 2 : 0;
  const bool not_finite =
      !report.unsteady && judgement.worst && !std::isfinite(judgement.worst->tested);
  return std::tuple(
      judgement.verdict,
      judgement.verdict == Verdict::failed && !report.hung ? reason.substr(start) : "", report.hung,
      places, report.unwritten > 0, report.unsteady, not_finite);
}

Cause shape_of(const StageTrial& trial) {
  Findings findings;
  find_error_shape(trial, findings);
  return findings.likeliest();
}

/// The sizes to try, in ascending order and denser than powers of two. Bisection would not work, as
/// failures are not monotonic in size.
std::vector<Index> sizes_below(Index size, Index block) {
  std::set<Index> sizes;
  for (Index power = 1; power * block < 2 * size; power *= 2) {
    for (const Index blocks : {power - 1, power, power + 1, power + power / 2})
      sizes.insert(size % block + blocks * block);
    if (block == 1) sizes.insert(power + size % power);
  }
  std::erase_if(sizes, [&](Index candidate) { return candidate < 1 || candidate >= size; });
  return {sizes.begin(), sizes.end()};
}

class Shrinker {
 public:
  Shrinker(DiagnosisContext& context, double seconds)
      : context_(context),
        seconds_(std::min(seconds, context.budget().left() / 2)),
        best_(context.trial()),
        shape_(context.findings.likeliest() >= Cause::nan ? shape_of(best_) : Cause::unknown) {}

  StageTrial run() && {
    const bool shapes_are_checked = built_in_case(best_.work).has_value();
    for (bool progress = true; progress;) {
      progress = false;
      for (const auto& [port, axis] : axes_to_cut(shapes_are_checked)) {
        const std::vector<Group> groups =
            groups_for(best_.work.inputs, port, axis, shapes_are_checked);
        progress =
            std::ranges::any_of(groups, [&](const Group& group) { return shorten(group); }) ||
            progress;
      }
    }
    const auto input_of = [](const StageTrial& trial) {
      return describe(trial.work.inputs.at("input").spec());
    };
    context_.log(counted(tried_, "smaller input"), input_of(best_) == input_of(context_.trial())
                                                       ? "none fails in the same way"
                                                       : "it still fails on " + input_of(best_));
    return std::move(best_);
  }

 private:
  /// A small secondary input is not cut: it holds weights or a table, whose size the code may
  /// assume.
  [[nodiscard]] Group axes_to_cut(bool shapes_are_checked) const {
    Group axes;
    for (const auto& [port, array] : best_.work.inputs) {
      if (port != "input" && (!shapes_are_checked || array.size() < 4096)) continue;
      for (int axis = 0; axis < array.spec().rank(); ++axis) axes.emplace_back(port, axis);
    }
    return axes;
  }

  bool shorten(const Group& group) {
    const ArraySpec spec = best_.work.inputs.at(group[0].first).spec();
    const Axis& axis = spec.axes[group[0].second];
    // A kernel may assume that the axis is a multiple of its block, or fail only if it is not. A
    // cut therefore keeps the remainder, so that it does not swap one failure for another.
    const Index block = block_along(context_.program(), spec.rank() - 1 - group[0].second);
    for (const Index size : sizes_below(axis.size, block)) {
      if (adopt(group, {0, size})) return true;
      // A failure that depends on the values is likeliest to survive around the worst element.
      const Index worst = worst_along(axis);
      const Index from =
          std::min(std::max<Index>(0, worst - size / 2) / block * block, axis.size - size);
      if (worst >= size && adopt(group, {from, from + size})) return true;
    }
    return false;
  }

  [[nodiscard]] Index worst_along(const Axis& axis) const {
    const StageReport& report = best_.report;
    const auto same = report.spec.find_axis(axis.name);
    if (!report.judgement.worst || !same || report.spec.extent(*same) != axis.size) return 0;
    return report.judgement.worst->index[*same];
  }

  bool adopt(const Group& group, Range range) {
    if (stopwatch_.seconds() > seconds_) return false;
    context_.begin("shrinking the input").check();
    StageCase work = best_.work;
    work.inputs = cut(work.inputs, group, range);
    try {
      std::ignore = work.derive();
      ++tried_;
      StageTrial trial = context_.try_on(work.inputs);
      // A race must show twice in a row, or the reproducer would rarely show it.
      if (!fails_alike(trial.report) ||
          (trial.report.unsteady && !fails_alike(context_.try_on(work.inputs).report)))
        return false;
      if (shape_ != Cause::unknown && shape_of(trial) != shape_) return false;
      best_ = std::move(trial);
      return true;
    } catch (const InputError&) {
      return false;
    }
  }

  /// Whether a trial fails in the same way, and far enough beyond the limit that another compiler's
  /// rounding would not pass it.
  [[nodiscard]] bool fails_alike(const StageReport& report) const {
    const StageReport& original = context_.trial().report;
    const bool marginal =
        original.faults.empty() &&
        report.judgement.error_over_limit < std::min(8.0, original.judgement.error_over_limit / 2);
    return kind_of_failure(report) == kind_of_failure(original) && !marginal;
  }

  DiagnosisContext& context_;
  double seconds_;
  StageTrial best_;
  Cause shape_;  ///< The pattern of the error, if that is all that is known about the cause.
  Stopwatch stopwatch_;
  Index tried_ = 0;
};

}  // namespace

StageTrial shrink(DiagnosisContext& context, double seconds) {
  const std::string obstacle = context.obstacle_to_resizing();
  if (obstacle.empty()) return Shrinker(context, seconds).run();
  context.log("smaller inputs", "not tried: " + obstacle);
  return context.trial();
}

}  // namespace lockstep::diagnose
