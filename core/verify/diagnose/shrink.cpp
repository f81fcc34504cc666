#include "core/verify/diagnose/shrink.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "core/base/stopwatch.hpp"
#include "core/verify/compare/reference.hpp"
#include "core/verify/diagnose/error_shape.hpp"

namespace lockstep::diagnose {
namespace {

/// Axes of the inputs that are cut together, each as a port and an axis. The first decides the
/// sizes.
using Group = std::vector<std::pair<std::string, int>>;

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

Arrays cut(Arrays inputs, const Group& group, Range range) {
  for (const auto& [port, axis] : group) {
    Array& array = inputs.at(port);
    Box box = whole_box(array.spec());
    box[axis] = range;
    array = crop(array, box);
  }
  return inputs;
}

/// The groups in which an axis might be cut: with matching axes of the inputs, and perhaps alone.
std::vector<Group> groups_for(const Arrays& inputs, const std::string& lead, int axis,
                              bool shapes_are_checked) {
  const Axis& own = inputs.at(lead).spec().axes[axis];
  std::vector<Group> groups;
  const auto add = [&](const auto& like) {
    Group group{{lead, axis}};
    for (const auto& [port, array] : inputs) {
      for (int other = 0; other < array.spec().rank(); ++other) {
        const Axis& candidate = array.spec().axes[other];
        if (std::pair(port, other) != group[0] && candidate.size == own.size &&
            like(port, candidate))
          group.emplace_back(port, other);
      }
    }
    if (std::ranges::count(groups, group) == 0) groups.push_back(group);
  };
  add([&](const std::string&, const Axis& other) { return other.name == own.name; });
  if (shapes_are_checked) {
    add([&](const std::string& port, const Axis& other) {
      return port != lead && other.name != own.name;
    });
    add([](const std::string&, const Axis&) { return false; });
  }
  add([](const std::string&, const Axis&) { return true; });
  return groups;
}

/// The block size along an axis. A kernel may assume that the axis is a multiple of it, or fail
/// only if it is not. A cut therefore keeps the remainder, so that it does not swap one failure for
/// another.
Index block_along(const std::optional<Program>& program, int from_last) {
  Index block = 1;
  if (!program || from_last > 2) return block;
  for (const KernelLaunch& launch : program->launches)
    block = std::max(block, launch.block[from_last]);
  return block;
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
        seconds_(seconds),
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
  if (reference_for(*context.step().declaration, context.sides()) != ReferenceKind::stored)
    return Shrinker(context, seconds).run();
  context.log("smaller inputs", "not tried: the stored reference holds for this input only");
  return context.trial();
}

void probe_index_range(DiagnosisContext& context) {
  constexpr double most = 0x1p31 - 1;
  const StageCase& work = context.trial().work;
  const ArraySpec& input = work.inputs.at("input").spec();
  std::vector<ArraySpec> specs = work.call_on(context.sides().tested.info().precision).outputs;
  for (const auto& [port, array] : work.inputs) specs.push_back(array.spec());
  for (const auto& [measure, unit] :
       {std::pair(&ArraySpec::size, "elements"), {&ArraySpec::bytes, "bytes"}}) {
    Index largest = 0;
    for (const ArraySpec& spec : specs) largest = std::max(largest, (spec.*measure)());
    if (static_cast<double>(largest) <= most || input.rank() == 0) continue;
    // The remainder modulo 1024 is kept, so that nothing but the size changes.
    auto size = static_cast<Index>(static_cast<double>(input.extent(0)) * most /
                                   static_cast<double>(largest));
    if (size > 1024) size -= (size - input.extent(0) % 1024) % 1024;
    if (size == 0) continue;
    const std::string what = fmt::format("cut to under 2^31 {}", unit);
    context.begin(what).check();
    const Group group = groups_for(work.inputs, "input", 0, false).front();
    const StageTrial trial = context.try_on(cut(work.inputs, group, {0, size}));
    context.log(what, std::string(name_of(trial.report.judgement.verdict)));
    if (trial.report.judgement.verdict > Verdict::rounding) continue;
    return context.findings.add(
        Cause::index_overflow,
        fmt::format("It fails with an array of {} {}, and is right with {} cut "
                    "to {}, which brings that under 2^31.",
                    largest, unit, input.axes[0].name, size));
  }
}

}  // namespace lockstep::diagnose
