#include <fmt/format.h>

#include "core/report/table.hpp"

namespace lockstep {
namespace {

std::string as_lines(const Names& lines, const std::string& lead = "") {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{}{}\n", lead, line);
  return text;
}

std::string changes_text(const Report& report, const std::string& where) {
  if (!report.over_time || report.backend.environment.empty() ||
      report.reference.environment.empty())
    return "";
  std::vector<Names> rows;
  const auto stated = [](const std::string& fact) { return fact.empty() ? "(none)" : fact; };
  for (const auto& [name, before, after] : report.changes())
    rows.push_back({name, fmt::format("{}  ->  {}", stated(before), stated(after))});
  if (rows.empty()) return fmt::format("The environment{} is the same.\n\n", where);
  return fmt::format("What differs in the environment{}:\n{}\n", where, format_table(rows, "  "));
}

/// `concluded` is the stage that the report's conclusion already explains.
Names stage_notes(const Report& report, const StageReport* concluded) {
  if (!report.unavailable.empty()) return {report.unavailable};
  Names notes;
  // A program's thousands of steps inherit the first error.
  Index left = report.launches ? 3 : std::ssize(report.stages);
  for (const StageReport* stage : stages_to_show(report)) {
    std::ranges::move(remarks(*stage), std::back_inserter(notes));
    if (stage->judgement.verdict > Verdict::rounding && stage != concluded && left-- > 0)
      notes.push_back(fmt::format("{}: {}", stage->label(), explain(*stage)));
  }
  return notes;
}

std::string marked_table(std::vector<Names> rows, const StageReport* first) {
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i].insert(rows[i].begin(), i > 0 && first && rows[i][0] == first->label() ? ">" : " ");
  return format_table(rows);
}

}  // namespace

std::string report_text(const Report& report) {
  const StageReport* first = report.first_divergence();
  Names notes = stage_notes(report, first);
  if (const std::size_t hidden = report.stages.size() - stages_to_show(report).size()) {
    notes.insert(
        notes.begin(),
        fmt::format(
            "{} more have the verdict of the one before them of their name; --json lists all.",
            hidden));
  }
  std::ranges::move(notes_of({report}), std::back_inserter(notes));
  const StageReport* different = report.first_difference();
  if (report.over_time && different && (different->judgement.worst || different->differs) &&
      report.stages.size() > 1)
    notes.push_back(fmt::format("First difference in bits: {}", different->label()));
  notes.push_back(headline(report));
  if (first) notes.push_back(explain(*first));
  return fmt::format("{}\n{}{}\n{}",
                     format_table({{report.wording.tested, identify(report.backend)},
                                   {report.wording.reference, identify(report.reference)}}),
                     changes_text(report, ""), marked_table(stage_table(report), first),
                     as_lines(notes));
}

std::string report_text(const Reports& reports) {
  if (reports.size() == 1) return report_text(reports.front());
  const Report& main = decisive(reports);
  const StageReport* first = main.first_divergence();
  std::vector<Names> sides;
  std::string changes;
  std::string notes;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const std::string letter = backend_letter(i);
    sides.push_back({letter, identify(reports[i].backend)});
    changes += changes_text(reports[i], fmt::format(" of {}", letter));
    notes += as_lines(stage_notes(reports[i], first), letter + ": ");
  }
  sides.push_back({main.wording.reference, identify(main.reference)});
  return fmt::format(
      "{}\n{}{}\nA figure in brackets is the worst error over its limit.\n{}{}{}\n{}",
      format_table(sides), changes, marked_table(backend_table(reports), first), notes,
      as_lines(notes_of(reports)), headline(reports), first ? explain(*first) + "\n" : "");
}

}  // namespace lockstep
