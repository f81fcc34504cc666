#include <algorithm>

#include <fmt/format.h>

#include "core/verify/diagnose/probes.hpp"
#include "core/verify/diagnose/resize.hpp"

namespace lockstep::diagnose {
namespace {

/// The last whole number up to which float32 has them all.
constexpr Index float_range = Index{1} << 24;

Index largest_array(const DiagnosisContext& context, Index (ArraySpec::*measure)() const) {
  const StageCase& work = context.trial().work;
  Index largest = 0;
  for (const ArraySpec& spec : work.derive().outputs)
    largest = std::max(largest, (spec.*measure)());
  for (const auto& [port, array] : work.inputs)
    largest = std::max(largest, (array.spec().*measure)());
  return largest;
}

/// Cuts the input's first axis until an array of `largest` has at most `most`. If the stage is then
/// right, returns that cut in words.
std::optional<std::string> cut_that_cures(DiagnosisContext& context, Index largest, Index most,
                                          const std::string& bound) {
  const StageCase& work = context.trial().work;
  const ArraySpec& input = work.inputs.at("input").spec();
  if (largest <= most || input.rank() == 0 || !context.obstacle_to_resizing().empty())
    return std::nullopt;
  // The remainder modulo 1024 is kept, so that nothing but the size changes.
  auto size = static_cast<Index>(static_cast<double>(input.extent(0)) * static_cast<double>(most) /
                                 static_cast<double>(largest));
  if (size > 1024) size -= (size - input.extent(0) % 1024) % 1024;
  if (size == 0) return std::nullopt;
  const std::string what = "cut to under " + bound;
  context.begin(what).check();
  const Verdict verdict =
      context
          .try_on(cut(work.inputs, groups_for(work.inputs, "input", 0, false).front(), {0, size}))
          .report.judgement.verdict;
  context.log(what, std::string(name_of(verdict)));
  if (verdict > Verdict::rounding) return std::nullopt;
  return fmt::format("is right with {} cut to {}, which brings that under {}", input.axes[0].name,
                     size, bound);
}

/// Beyond 2^24 float32 has only every second whole number, then every fourth, so some elements stay
/// right. A grid that ends there leaves none right.
void probe_float_index(DiagnosisContext& context) {
  const StageTrial& trial = context.trial();
  const Index largest = largest_array(context, &ArraySpec::size);
  if (largest <= float_range || trial.report.judgement.elements_off == 0 ||
      !context.has_reference())
    return;
  const Array& tested = trial.tested[trial.judged];
  const double beyond = static_cast<double>(tested.size()) *
                        (1 - static_cast<double>(float_range) / static_cast<double>(largest));
  const double share = static_cast<double>(trial.report.judgement.elements_off) / beyond;
  if (share < 0.1 || share > 0.95) return;
  const Array marks =
      mark_off(tested, trial.expected.outputs[trial.judged], trial.expected.limits[trial.judged]);
  const auto marked = marks.values<std::uint8_t>();
  const Index first = std::ranges::find(marked, 1) - marked.begin();
  std::optional<std::string> evidence;
  if (std::abs(first - float_range) < float_range / 100) {
    evidence = fmt::format("is right up to element {}, which is about 2^24", first);
  } else {
    evidence = cut_that_cures(context, largest, float_range, "2^24 elements");
  }
  if (!evidence) return;
  context.findings.add(
      Cause::float_index,
      fmt::format("It has an array of {} elements, and {}. Beyond that float32 lacks some whole "
                  "numbers, and {:.0f}% of those elements are off.",
                  largest, *evidence, 100 * share));
}

}  // namespace

void probe_index_range(DiagnosisContext& context) {
  probe_float_index(context);
  if (context.findings.has(Cause::float_index)) return;
  for (const auto& [measure, unit] :
       {std::pair(&ArraySpec::size, "elements"), {&ArraySpec::bytes, "bytes"}}) {
    const Index largest = largest_array(context, measure);
    if (const auto cure =
            cut_that_cures(context, largest, (Index{1} << 31) - 1, fmt::format("2^31 {}", unit)))
      return context.findings.add(
          Cause::index_overflow,
          fmt::format("It fails with an array of {} {}, and {}.", largest, unit, *cure));
  }
}

}  // namespace lockstep::diagnose
