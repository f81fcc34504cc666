#include "core/verify/capture/output.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

namespace lockstep::capture {
namespace {

/// A copy has the type and the shape of what was last written to its source.
Layout inherited_layout(const Output& output, const BufferHints& hints) {
  Layout layout = layout_of(output.step, output.use, hints);
  for (Write at{&output.step, &output.use}; layout.type.empty() && !at.step->is_launch();) {
    const std::vector<Write>& sources = output.flow.sources(at.step->uses.front());
    if (sources.empty()) break;
    at = sources.back();
    // A copy of several arrays has no one type.
    if (2 * at.use->extent.size() < output.use.extent.size()) break;
    layout = layout_of(*at.step, *at.use, hints);
  }
  return layout;
}

/// A word that a launch set to the value that it held does not count as changed, so the gaps in an
/// extent may be results or stale bytes.
bool is_dense(const Output& output) {
  return output.use.pitch == 0 && 4 * output.use.words >= output.use.extent.size() / 100 * 99;
}

std::string without_padding(const std::string& bytes, const Use& use) {
  if (use.pitch == 0) return bytes;
  std::string rows;
  for (std::size_t at = 0; at < bytes.size(); at += use.pitch) rows.append(bytes, at, use.width);
  return rows;
}

class OutputJudge {
 public:
  OutputJudge(const Output& good, const Output& bad, const BufferHints& hints,
              const diff::Rules& rules, diff::History& history, const Monitor& monitor)
      : sides_{good, bad},
        layouts_{inherited_layout(good, hints), inherited_layout(bad, hints)},
        rules_(rules),
        history_(history),
        monitor_(monitor) {}

  OutputVerdict judge() {
    const Use& good = sides_[0].use;
    const Use& bad = sides_[1].use;
    const bool copied = !sides_[1].step.is_launch();
    const bool retyped = !layouts_[0].type.empty() && !layouts_[1].type.empty() &&
                         width_of(layouts_[0].type) != width_of(layouts_[1].type);
    if (copied && !retyped && sides_[0].step.bytes != sides_[1].step.bytes) {
      return reshaped(fmt::format("it copied {}, where the good run copied {}",
                                  counted(sides_[1].step.bytes, "byte"), sides_[0].step.bytes));
    }
    if (sides_[1].by_sample && good.stride > 0 && bad.stride > 0) {
      OutputVerdict verdict = from_samples();
      if (verdict.lacks_data)
        verdict.report.judgement.reason =
            "its bits differ, and so long after a divergence only a sample was compared";
      return verdict;
    }
    if (copied || retyped)
      return good.has_values() && bad.has_values() ? from_extents() : from_samples();

    Addresses window = relative(good.extent.empty() ? bad : good, &Use::extent);
    if (const Addresses other = relative(bad, &Use::extent); !other.empty())
      window = {std::min(window.begin, other.begin), std::max(window.end, other.end)};
    const Addresses room = relative(good, &Use::range).within(relative(bad, &Use::range));
    if (!room.covers(window)) {
      return reshaped(fmt::format("it wrote {}, where the good run wrote {}",
                                  counted(bad.extent.size(), "byte"), good.extent.size()));
    }
    const Index stated = image_size();
    if (stated > 0 && room.covers({0, stated}) && window.begin >= 0 && window.end <= stated) {
      window = {0, stated};
    } else if (2 * window.size() >= room.size() && room.begin == 0) {
      window = room;
    } else {
      window = Addresses{window.begin & ~Index{15}, (window.end + 7) & ~Index{7}}.within(room);
    }
    if (const auto verdict = from_contents(window)) return *verdict;
    const bool alike = relative(good, &Use::extent) == relative(bad, &Use::extent);
    return alike && good.has_values() && bad.has_values() ? from_extents() : from_samples();
  }

  std::optional<std::array<Array, 2>> arrays() {
    keeps_arrays_ = true;
    judge();
    return arrays_;
  }

 private:
  static Addresses relative(const Use& use, Addresses Use::* part) {
    return (use.*part).shifted(-use.anchor);
  }

  [[nodiscard]] OutputVerdict reshaped(const std::string& reason) const {
    OutputVerdict verdict;
    verdict.report.judgement = {.verdict = Verdict::diverged, .basis = "none", .reason = reason};
    const Use& good = sides_[0].use;
    const std::string& type = layouts_[0].type;
    verdict.real =
        is_float(type.empty() ? guess_type(good.stride > 0 ? good.sample.read() : good.values(),
                                           layouts_[0].symbol)
                              : type);
    return verdict;
  }

  [[nodiscard]] Index image_size() const {
    Index bytes = layouts_[1].shape.empty() ? 0 : width_of(layouts_[1].type);
    for (const Index size : layouts_[1].shape) bytes *= size;
    return bytes;
  }

  /// Addresses differ from run to run.
  void clear_addresses(std::array<std::string, 2>& values) const {
    if (is_float(layouts_[1].type) || values[0].size() != values[1].size()) return;
    for (std::size_t at = 0; at + 8 <= values[0].size(); at += 8) {
      std::array<Index, 2> words{};
      for (const int side : {0, 1}) std::memcpy(&words[side], &values[side][at], 8);
      if (words[0] == words[1] || !sides_[0].flow.is_address(words[0]) ||
          !sides_[1].flow.is_address(words[1]))
        continue;
      for (std::string& bytes : values) std::memset(&bytes[at], 0, 8);
    }
  }

  /// A copy may take padding that no step of either run wrote to.
  void clear_unwritten(std::array<std::string, 2>& values) const {
    std::vector<bool> written(values[0].size());
    for (const Output& side : sides_) {
      const Use& source = side.step.uses.front();
      if (source.label != "source" || !side.flow.knows_all_sources(side.step, source) ||
          source.range.size() != std::ssize(written) || values[1].size() != written.size())
        return;
      for (const Write& write : side.flow.sources(source)) {
        const Addresses part = write.use->extent.within(source.range).shifted(-source.range.begin);
        std::fill(written.begin() + part.begin, written.begin() + part.end, true);
      }
    }
    for (std::size_t at = 0; at < written.size(); ++at) {
      if (!written[at] && values[0][at] != values[1][at]) values[0][at] = values[1][at] = 0;
    }
  }

  OutputVerdict conclude(std::array<std::string, 2> values) {
    clear_addresses(values);
    StageReport report =
        judge_bytes(values[0], values[1], layouts_[0], layouts_[1], rules_, history_, monitor_);
    if (keeps_arrays_) {
      const auto array = [&](int side) {
        return array_of(values[side], {.type = layouts_[side].type, .shape = report.spec.shape()});
      };
      arrays_ = {array(0), array(1)};
    }
    const bool diverged =
        is_divergence(report.judgement.verdict) && values[0].size() == values[1].size();
    return {std::move(report), false,
            diverged &&
                are_reordered(values[0], values[1], std::min<Index>(4, width_of(layouts_[1].type))),
            diverged && are_cancelled_sums(array_of(values[0], layouts_[0]),
                                           array_of(values[1], layouts_[1]), history_.largest),
            is_float(layouts_[0].type) || is_float(layouts_[1].type)};
  }

  std::optional<OutputVerdict> from_contents(const Addresses& window) {
    std::array<std::string, 2> before;
    std::array<std::string, 2> after;
    for (const int side : {0, 1}) {
      const auto& [flow, step, use, by_sample] = sides_[side];
      auto then = flow.before(step, use, window.shifted(use.anchor));
      auto now = then ? flow.after(step, use, window.shifted(use.anchor)) : std::nullopt;
      if (!then || !now) return std::nullopt;
      before[side] = std::move(*then);
      after[side] = std::move(*now);
    }
    const Index width =
        layouts_[1].type.empty() ? 4 : std::min<Index>(4, width_of(layouts_[1].type));
    clear_unchanged(after[0], before[0], after[1], before[1], width);
    return conclude(std::move(after));
  }

  OutputVerdict from_extents() {
    std::array values{sides_[0].use.values(), sides_[1].use.values()};
    const bool copied = !sides_[1].step.is_launch();
    if (copied) clear_unwritten(values);
    for (const int side : {0, 1}) {
      const Use& use = sides_[side].use;
      values[side] = without_padding(values[side], use);
      if (use.pitch == 0) continue;
      const auto row = static_cast<std::int32_t>(
          use.width /
          std::max<Index>(width_of(layouts_[side].type), layouts_[side].type.empty() ? 4 : 1));
      layouts_[side].arguments.assign(reinterpret_cast<const char*>(&row), sizeof row);
    }
    OutputVerdict verdict = conclude(std::move(values));
    if (is_divergence(verdict.report.judgement.verdict) && !copied && !both_dense())
      doubt(verdict,
            "it differs, but perhaps only in stale bytes between its results, and its inputs were "
            "not kept");
    return verdict;
  }

  [[nodiscard]] bool both_dense() const { return is_dense(sides_[0]) && is_dense(sides_[1]); }

  static void doubt(OutputVerdict& verdict, const char* reason) {
    verdict.lacks_data = true;
    verdict.report.judgement.verdict = Verdict::inconclusive;
    verdict.report.judgement.reason = reason;
    verdict.report.judgement.elements_off = 0;
    verdict.report.judgement.worst.reset();
  }

  OutputVerdict from_samples() {
    const Use& good = sides_[0].use;
    const Use& bad = sides_[1].use;
    const auto end = [](const Use& use) { return use.from + use.sample.bytes / 8; };
    const Index first = std::max(good.from, bad.from);
    const Index count = std::min(end(good), end(bad)) - first;
    OutputVerdict verdict{{.judgement = {.basis = "none"}}};
    if (good.stride == 0 || good.stride != bad.stride || count < 16 || good.pitch != 0) {
      doubt(verdict, "its bits differ, and its values were not kept");
      return verdict;
    }
    for (Layout& layout : layouts_) layout = {.type = layout.type, .symbol = layout.symbol};
    verdict = conclude({good.sample.read().substr(8 * (first - good.from), 8 * count),
                        bad.sample.read().substr(8 * (first - bad.from), 8 * count)});
    for (Array& array : arrays_ ? std::span<Array>(*arrays_) : std::span<Array>())
      array = {{array.spec().dtype, {{"sample", array.size()}}, {}}, array.memory()};
    StageReport& report = verdict.report;
    report.coverage = 8.0 * static_cast<double>(count) / static_cast<double>(bad.extent.size());
    report.elements_checked = report.spec.size();
    report.snapshot.reset();
    // A sample's limits come from few values, so only a clear excess counts.
    const bool clear = !(report.judgement.error_over_limit < 16);
    if (report.judgement.verdict <= Verdict::rounding) {
      doubt(verdict, "its bits differ; a sample agrees, but the other values were not kept");
    } else if (!is_divergence(report.judgement.verdict) || !clear || !both_dense()) {
      doubt(verdict,
            "a sample differs, perhaps by more than rounding, and the other values were not kept");
    } else {
      report.judgement.reason = "only a sample of its values was kept";
    }
    return verdict;
  }

  std::array<Output, 2> sides_;
  std::array<Layout, 2> layouts_;
  const diff::Rules& rules_;
  diff::History& history_;
  const Monitor& monitor_;
  bool keeps_arrays_ = false;
  std::optional<std::array<Array, 2>> arrays_;
};

}  // namespace

std::optional<std::array<Array, 2>> arrays_of(const Output& good, const Output& bad,
                                              const BufferHints& hints, const Monitor& monitor) {
  diff::History history;
  return OutputJudge(good, bad, hints, {}, history, monitor).arrays();
}

OutputVerdict judge_output(const Output& good, const Output& bad, const BufferHints& hints,
                           const diff::Rules& rules, diff::History& history,
                           const Monitor& monitor) {
  const Use& before = good.use;
  const Use& now = bad.use;
  history.largest = std::max(history.largest, now.extent.size() / 4);
  const bool same_changes = before.words == now.words &&
                            (before.print == now.print || before.plain_print == now.plain_print);
  const bool same_contents =
      before.range.size() == now.range.size() && before.whole_print == now.whole_print;
  if (same_changes || same_contents)
    return {{.judgement = {.verdict = Verdict::identical,
                           .basis = "same bits",
                           .max_abs_error = 0,
                           .relative_l2 = 0},
             .coverage = 1}};
  OutputVerdict verdict = OutputJudge(good, bad, hints, rules, history, monitor).judge();
  if (rules.require_identical && verdict.lacks_data) {
    verdict.report.judgement = {.verdict = Verdict::diverged,
                                .basis = same_bits_basis,
                                .reason = "its fingerprint differs"};
    verdict.lacks_data = false;
  }
  // Equal NaNs show that nothing has changed.
  if (verdict.report.nothing_finite && !verdict.lacks_data && !verdict.report.judgement.worst)
    verdict.report.judgement = {.verdict = Verdict::identical, .basis = "same bits"};
  return verdict;
}

}  // namespace lockstep::capture
