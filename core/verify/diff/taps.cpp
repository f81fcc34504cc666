#include "core/verify/diff/taps.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

namespace lockstep::diff {
namespace {

/// A tap's name, and the number of earlier taps of that name.
using TapKey = std::pair<std::string, Index>;

struct TapIndex {
  explicit TapIndex(const TapSeries& series) {
    for (const Tap& tap : series.taps)
      arrays.emplace(order.emplace_back(tap.name, counts[tap.name]++), &tap.array);
  }

  [[nodiscard]] Index count(const std::string& name) const {
    return counts.contains(name) ? counts.at(name) : 0;
  }

  std::vector<TapKey> order;
  std::map<TapKey, const Source*> arrays;
  std::map<std::string, Index> counts;
};

/// Lists the taps in the good run's order, with each extra tap after the one that it follows in the
/// bad run.
std::vector<TapKey> align_taps(const TapIndex& good, const TapIndex& bad) {
  std::map<TapKey, std::vector<TapKey>> extras;
  TapKey latest;
  for (const TapKey& key : bad.order) {
    if (good.arrays.contains(key)) {
      latest = key;
    } else {
      extras[latest].push_back(key);
    }
  }
  std::vector<TapKey> keys = extras[{}];
  for (const TapKey& key : good.order) {
    keys.push_back(key);
    std::ranges::copy(extras[key], std::back_inserter(keys));
  }
  return keys;
}

StageReport unmatched(const std::string& name, const TapIndex& good, const TapIndex& bad) {
  const Index before = good.count(name);
  const Index now = bad.count(name);
  // A new name is new instrumentation, which says nothing about the results.
  return {
      .judgement = {.verdict = before == 0 ? Verdict::inconclusive : Verdict::diverged,
                    .basis = "none",
                    .reason = fmt::format("the good run has {} of this name, and the bad one {}",
                                          counted(before, "tap"), now)},
      .mismatch = now < before ? "missing" : "extra"};
}

Names advice_on(const Report& report, bool replayed) {
  const StageReport* first = report.first_divergence();
  const auto doubtful = std::ranges::find_if(report.stages, [](const StageReport& stage) {
    return stage.judgement.verdict == Verdict::inconclusive && stage.coverage > 0;
  });
  const bool doubt = doubtful != report.stages.end();
  Names notes;
  if (first && doubt && &*doubtful < first)
    notes.push_back(fmt::format("The cause may lie earlier: taps are inconclusive from {} on.",
                                doubtful->label()));
  if (replayed) {
    notes.emplace_back("The bad run was a replay, so each tap shows its own step's error.");
  } else if (first && first->coverage > 0 && first != report.first_difference()) {
    notes.emplace_back(
        "Rounding differed before the first divergence, and a threshold or a sensitive step can "
        "magnify that. A replay rules it out.");
  } else if (doubt || (first && first->coverage > 0 && first != &report.stages.back())) {
    notes.emplace_back(
        "Each tap inherits the errors before it; a replay judges each step on good input.");
  }
  return notes;
}

Report report_between(const BackendInfo& good, const BackendInfo& bad, const char* item) {
  return {.backend = bad, .reference = good, .wording = {"bad", "good", item}, .over_time = true};
}

}  // namespace

const Source* TapSeries::find(const std::string& name, Index occurrence) const {
  for (const Tap& tap : taps) {
    if (tap.name == name && occurrence-- == 0) return &tap.array;
  }
  return nullptr;
}

Report compare_taps(const TapSeries& good, const TapSeries& bad,
                    const std::vector<TapSeries>& also_good, const Rules& rules,
                    const Monitor& monitor) {
  constexpr Index most_snapshots = 20;
  const TapIndex before(good);
  const TapIndex now(bad);
  const std::vector<TapIndex> others(also_good.begin(), also_good.end());
  for (std::size_t i = 0; i < others.size(); ++i) {
    if (std::ranges::none_of(others[i].order,
                             [&](const TapKey& key) { return before.arrays.contains(key); }))
      throw InputError(
          fmt::format("{} has none of the taps of {}", also_good[i].origin.name, good.origin.name));
  }
  const std::vector<TapKey> keys = align_taps(before, now);
  Report report = report_between(good.origin, bad.origin, "tap");
  History history;
  std::map<std::string, Verdict> latest;
  Index snapshots = 0;
  bool diverged = false;
  for (const TapKey& key : keys) {
    const auto& [name, occurrence] = key;
    const Monitor part =
        monitor.part(static_cast<double>(report.stages.size()), static_cast<double>(keys.size()));
    StageReport stage = unmatched(name, before, now);
    if (before.arrays.contains(key) && now.arrays.contains(key)) {
      Pair pair{*before.arrays.at(key), *now.arrays.at(key), {}};
      for (const TapIndex& other : others) {
        if (other.arrays.contains(key)) pair.also_good.push_back(*other.arrays.at(key));
      }
      if (bad.replayed) history.drift = 0;
      stage = judge_pair(pair, rules, history, part);
      const Verdict verdict = stage.judgement.verdict;
      const bool changed = std::exchange(latest[name], verdict) != verdict || occurrence == 0;
      const bool first = is_divergence(verdict) && !diverged;
      if (rules.snapshots && stage.coverage > 0 &&
          (first || (changed && ++snapshots <= most_snapshots)))
        stage.snapshot = take_snapshot(pair.bad, pair.good, stage.judgement, part);
    }
    diverged = diverged || is_divergence(stage.judgement.verdict);
    stage.id = name;
    stage.kind = "tap";
    stage.counterpart = "the good run";
    if (std::max(before.count(name), now.count(name)) > 1) stage.iteration = occurrence;
    report.stages.push_back(std::move(stage));
  }

  report.notes = advice_on(report, bad.replayed);
  if (rules.tolerance && !rules.require_identical)
    report.notes.emplace_back("The taps were judged by the tolerance that was given.");
  return report;
}

Report compare_arrays(const BackendInfo& good_origin, const BackendInfo& bad_origin, Pair pair,
                      const Rules& rules, const Monitor& monitor) {
  const auto fit = [&](Source& other) {
    other = with_axes(other, pair.good.spec.axes).value_or(other);
    return comparable(other.spec, pair.good.spec);
  };
  fit(pair.bad);
  for (Source& other : pair.also_good) {
    if (fit(other)) continue;
    throw InputError(fmt::format("{} is {}, but the good array is {}", other.file.string(),
                                 describe(other.spec), describe(pair.good.spec)));
  }
  History history;
  StageReport stage = judge_pair(pair, rules, history, monitor);
  stage.id = stage.kind = "array";
  stage.counterpart = "the good one";
  if (rules.snapshots && stage.coverage > 0)
    stage.snapshot = take_snapshot(pair.bad, pair.good, stage.judgement, monitor);
  Report report = report_between(good_origin, bad_origin, "array");
  report.stages.push_back(std::move(stage));
  return report;
}

}  // namespace lockstep::diff
