#include "core/report/table.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace lockstep {
namespace {

std::string figure(double value) {
  if (!std::isfinite(value)) return "-";
  return value == 0 ? "0" : fmt::format("{:.1e}", value);
}

std::string ratio(double value) {
  if (!std::isfinite(value)) return "-";
  if (value >= 1e9) return figure(value);
  return value < 99.5 ? fmt::format("{:.2g}", value) : fmt::format("{:.0f}", value);
}

std::string duration(double seconds) {
  return std::isfinite(seconds) ? format_seconds(seconds) : "-";
}

std::string verdict_cell(const StageReport& stage) {
  if (!stage.mismatch.empty()) return stage.mismatch;
  // It passes for want of any effect, and may differ by far more than rounding.
  if (stage.judgement.verdict == Verdict::rounding && stage.judgement.basis == "later steps")
    return "scratch";
  return fmt::format("{}{}", name_of(stage.judgement.verdict),
                     stage.repeatable || stage.unsteady ? "" : ", not repeatable");
}

/// Lists the groups of backends that gave the same bits, as in "A = C, B = D".
std::string same_bits_cell(const Reports& reports, std::size_t stage) {
  Names groups;
  std::vector<Names> seen;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const Names& sums = reports[i].stages[stage].checksums;
    if (sums.empty()) continue;
    const std::size_t group = std::ranges::find(seen, sums) - seen.begin();
    if (group < seen.size()) {
      groups[group] += fmt::format(" = {}", backend_letter(i));
    } else {
      seen.push_back(sums);
      groups.push_back(backend_letter(i));
    }
  }
  std::erase_if(groups,
                [](const std::string& group) { return group.find('=') == std::string::npos; });
  return groups.empty() ? "-" : join(groups);
}

}  // namespace

std::vector<const StageReport*> stages_to_show(const Report& report) {
  constexpr std::size_t screenful = 40;
  std::vector<const StageReport*> shown;
  std::map<std::string, std::string> latest;
  std::map<std::string, const StageReport*> last;
  for (const StageReport& stage : report.stages) last[stage.id] = &stage;
  for (const StageReport& stage : report.stages) {
    const bool changed =
        std::exchange(latest[stage.id], verdict_cell(stage)) != verdict_cell(stage);
    if (changed || &stage == last[stage.id] || report.stages.size() <= screenful)
      shown.push_back(&stage);
  }
  return shown;
}

std::vector<Names> stage_table(const Report& report) {
  constexpr std::size_t always = 5;
  std::vector<Names> rows{{report.wording.item, "verdict", "max error", "relative L2",
                           "error/limit", "checked", "wrong", "cases", "drift", "time",
                           report.wording.reference}};
  for (const StageReport* stage : stages_to_show(report)) {
    const Judgement& judgement = stage->judgement;
    rows.push_back(
        {stage->label(), verdict_cell(*stage), figure(judgement.max_abs_error),
         figure(judgement.relative_l2), ratio(judgement.error_over_limit),
         stage->elements_checked > 0 ? fmt::format("{:.3g}%", 100 * stage->coverage) : "-",
         std::string(stage->blame ? name_of(stage->blame->wrong) : "-"),
         stage->cases > 0 ? std::to_string(stage->cases) : "-", figure(stage->drift),
         duration(stage->seconds), duration(stage->reference_seconds)});
  }
  for (std::size_t column = rows[0].size(); column-- > always;) {
    if (std::any_of(rows.begin() + 1, rows.end(),
                    [&](const Names& row) { return row[column] != "-"; }))
      continue;
    for (Names& row : rows) row.erase(row.begin() + column);
  }
  return rows;
}

std::vector<Names> backend_table(const Reports& reports) {
  std::vector<Names> rows{{"stage"}};
  for (const StageReport& stage : reports.front().stages) rows.push_back({stage.id});
  for (std::size_t i = 0; i < reports.size(); ++i) {
    rows[0].push_back(backend_letter(i));
    for (std::size_t row = 1; row < rows.size(); ++row) {
      const StageReport& stage = reports[i].stages[row - 1];
      const double score = stage.judgement.error_over_limit;
      rows[row].push_back(verdict_cell(stage) +
                          (std::isfinite(score) ? fmt::format(" ({})", ratio(score)) : ""));
    }
  }
  const auto has_sums = [](const Report& report) {
    return !report.stages.front().checksums.empty();
  };
  if (std::ranges::none_of(reports, has_sums)) return rows;
  rows[0].emplace_back("same bits");
  for (std::size_t row = 1; row < rows.size(); ++row)
    rows[row].push_back(same_bits_cell(reports, row - 1));
  return rows;
}

std::string backend_letter(std::size_t index) {
  return index < 26 ? std::string(1, static_cast<char>('A' + index)) : std::to_string(index + 1);
}

std::string identify(const BackendInfo& side) {
  Names place;
  if (const auto host = side.environment.find("host"); host != side.environment.end())
    place.push_back(fmt::format("host {}", host->second));
  if (const auto uuid = side.environment.find("uuid"); uuid != side.environment.end())
    place.push_back(uuid->second);
  return describe(side) + (place.empty() ? "" : fmt::format(" ({})", join(place)));
}

}  // namespace lockstep
