#include "core/report/html.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/report/markup.hpp"
#include "core/report/table.hpp"

namespace lockstep {
namespace {

constexpr std::string_view page_style = R"css(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2126; background: #fff; max-width: 1000px;
       margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
h1 { font-size: 1.3em; } h2 { font-size: 1.15em; margin-top: 2em; } h3 { font-size: 1em; margin: 1.6em 0 0; }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: .25em .8em; border-bottom: 1px solid #dde1e5; }
th, td:first-child { white-space: nowrap; }
.identical { color: #176b35; } .rounding { color: #1a5fa8; } .inconclusive, .extra { color: #8a5a00; }
.diverged, .failed, .missing, .reshaped { color: #b3261e; }
td.diverged, td.failed, td.missing, td.reshaped { font-weight: bold; }
.marked { background: #fdf1dc; }
.result { border-left: 6px solid; background: #f5f6f8; padding: .7em 1em; }
.result b { font-size: 1.25em; } .result p { color: #1c2126; margin: .3em 0 0; }
figure { margin: .6em 0; } figcaption, .aside { color: #565e66; font-size: .9em; }
svg { display: block; width: 100%; }
.views { display: flex; gap: 12px; } .views figure { flex: 1; }
.views svg { outline: 1px solid #dde1e5; } image { image-rendering: pixelated; }
.chart text { font-size: 12px; fill: #565e66; } .chart circle { fill: currentColor; } .rule { stroke: #dde1e5; }
.drift { fill: none; stroke: #565e66; stroke-dasharray: 5 4; }
.curve { fill: none; stroke: #1c2126; stroke-width: .4; } .gap { stroke: #f0f; stroke-width: .4; }
.worst { fill: none; stroke: #f5a300; stroke-width: .6; }
)css";

/// Cells in the columns from `first_verdict` to `last_verdict` are coloured by the verdict that
/// they begin with.
std::string html_table(const std::vector<Names>& rows, const std::set<std::string>& marked,
                       std::size_t first_verdict = 1, std::size_t last_verdict = 0) {
  std::string table = "<table>\n";
  for (const Names& row : rows) {
    const bool heading = &row == rows.data();
    table += !heading && marked.contains(row[0]) ? "<tr class=\"marked\">" : "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      const bool verdict = !heading && i >= first_verdict && i <= last_verdict;
      table += fmt::format(
          "<{0}{1}>{2}</{0}>", heading ? "th" : "td",
          verdict ? fmt::format(R"( class="{}")", row[i].substr(0, row[i].find_first_of(" ,")))
                  : "",
          escape_markup(row[i]));
    }
    table += "</tr>\n";
  }
  return table + "</table>\n";
}

std::string paragraphs(const Names& texts) {
  std::string html;
  for (const std::string& text : texts) html += fmt::format("<p>{}</p>\n", escape_markup(text));
  return html;
}

std::set<std::string> first_of(const Report& report) {
  const StageReport* first = report.first_divergence();
  return first ? std::set{first->label()} : std::set<std::string>();
}

std::string stage_section(const StageReport& stage, const Wording& wording,
                          const PngEncoder& encode) {
  Names texts = remarks(stage);
  texts.insert(texts.begin(), explain(stage));
  for (const std::string& warning : stage.warnings)
    texts.push_back(fmt::format("Warning: {}", warning));
  std::string html =
      fmt::format("<h3>{0}: <span class=\"{1}\">{1}</span></h3>\n{2}", escape_markup(stage.label()),
                  name_of(stage.judgement.verdict), paragraphs(texts));
  if (!stage.snapshot) return html;
  return fmt::format("{}{}<div class=\"aside\">{}: {}.</div>\n", html,
                     snapshot_figures(*stage.snapshot, wording, encode),
                     escape_markup(describe(stage.spec)), escape_markup(stage.snapshot->caption));
}

std::string environment_table(const Reports& reports) {
  const Report& main = decisive(reports);
  std::vector<const BackendInfo*> sides{&main.reference};
  std::vector<Names> rows{{"", main.wording.reference}, {"name"}};
  for (std::size_t i = 0; i < reports.size(); ++i) {
    sides.push_back(&reports[i].backend);
    rows[0].push_back(reports.size() == 1 ? main.wording.tested : backend_letter(i));
  }
  std::map<std::string, Names> facts;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    rows[1].push_back(sides[i]->name);
    for (const auto& [name, value] : sides[i]->environment)
      facts.try_emplace(name, sides.size()).first->second[i] = value;
  }
  std::set<std::string> differing;
  for (auto& [name, values] : facts) {
    // A CPU reference differs from a GPU in nearly everything, so those differences are not marked.
    if (std::set(values.begin() + (main.over_time ? 0 : 1), values.end()).size() > 1)
      differing.insert(name);
    values.insert(values.begin(), name);
    rows.push_back(values);
  }
  return html_table(rows, differing);
}

}  // namespace

std::string report_html(const Reports& reports, const std::string& title,
                        const PngEncoder& encode) {
  const Report& main = decisive(reports);
  const StageReport* first = main.first_divergence();
  std::string body =
      fmt::format("<h1>{}</h1>\n<div class=\"result {}\"><b>{}</b>{}</div>\n{}",
                  escape_markup(title), name_of(main.verdict()), escape_markup(headline(reports)),
                  first ? paragraphs({explain(*first)}) : "", paragraphs(notes_of(reports)));
  if (reports.size() > 1)
    body += html_table(backend_table(reports), first_of(main), 1, reports.size());
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const Report& report = reports[i];
    body += fmt::format("<h2>{}{}</h2>\n", reports.size() > 1 ? backend_letter(i) + ": " : "",
                        escape_markup(identify(report.backend)));
    if (!report.unavailable.empty()) {
      body += paragraphs({report.unavailable});
      continue;
    }
    body += paragraphs({fmt::format("Against {}.", identify(report.reference))});
    body += html_table(stage_table(report), first_of(report), 1, 1) + error_chart(report);
    std::vector<const StageReport*> stages = stages_to_show(report);
    std::ranges::stable_partition(
        stages, [&](const StageReport* stage) { return stage == report.first_divergence(); });
    for (const StageReport* stage : stages) body += stage_section(*stage, report.wording, encode);
  }
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" "
      "content=\"width=device-width\">\n<title>{}</title>\n<style>{}</style>\n"
      "</head>\n<body>\n{}<h2>Environments</h2>\n{}<p class=\"aside\">Written by Lockstep {}. In "
      "the "
      "pictures the worst element is circled, NaN and infinity are magenta, and each difference "
      "has "
      "its own scale, so rounding noise fills it too.</p>\n</body>\n</html>\n",
      escape_markup(title), page_style, body, environment_table(reports), version());
}

}  // namespace lockstep
