#include "core/stages/manual.hpp"

#include <fmt/format.h>

#include "core/stages/catalog.hpp"
#include "core/stages/user_kinds.hpp"

namespace lockstep {
namespace {

std::string comparison_text(const StageDeclaration& stage) {
  const Comparison& comparison = stage.comparison;
  if (stage.solver) return "Backends are compared step by step.";
  if (comparison.rule == Comparison::Rule::exact) return "Backends must give the same bits.";
  if (comparison.rule == Comparison::Rule::search) {
    return "Backends are compared on the cost curve; the choice must be a least cost within "
           "rounding.";
  }
  return "Backends must agree within rounding, element by element.";
}

/// A list of the stage's publications that ends with a blank line, or nothing if it has none.
std::string citations_text(const StageDeclaration& stage) {
  if (stage.citations.empty()) return "";
  return "Sources:\n- " + join(stage.citations, "\n- ") + "\n\n";
}

/// Rows of role, name, values, default and meaning.
std::vector<Names> rows_of(const StageDeclaration& stage) {
  std::vector<Names> rows;
  rows.reserve(stage.inputs.size() + stage.parameters.size() + stage.outputs.size());
  for (const Port& port : stage.inputs) {
    rows.push_back({port.optional ? "optional input" : "input", port.name, "", "", port.help});
  }
  for (const ParameterDeclaration& parameter : stage.parameters) {
    rows.push_back(
        {"parameter", parameter.name,
         parameter.allowed() + (parameter.unit.empty() ? "" : " (" + parameter.unit + ")"),
         parameter.default_value ? to_text(*parameter.default_value) : parameter.automatic,
         parameter.help});
  }
  for (const Port& port : stage.outputs) rows.push_back({"output", port.name, "", "", port.help});
  return rows;
}

}  // namespace

std::string stage_list() {
  std::vector<Names> rows;
  for (const StageDeclaration& stage : stage_catalog()) {
    rows.push_back({stage.name, stage.family, stage.summary});
  }
  for (const user::Kind& kind : user::kinds)
    rows.push_back({std::string(kind.name), "user", std::string(kind.summary)});
  return format_table(rows);
}

std::string stage_help(const std::string& kind) {
  if (const user::Kind* own = find_named(user::kinds, kind))
    return fmt::format("{}: {}\n\n{}\n", own->name, own->summary, own->help);
  const StageDeclaration& stage = find_stage(kind);
  std::vector<Names> rows;
  for (const Names& row : rows_of(stage)) {
    rows.push_back({row[0], row[1], row[4]});
    if (!row[2].empty()) rows.push_back({"", "", fmt::format("{}; default {}", row[2], row[3])});
  }
  return fmt::format("{}: {}\n\n{}\n\n{}{}\n{}\n", stage.name, stage.summary, stage.definition,
                     citations_text(stage), format_table(rows, "  "), comparison_text(stage));
}

std::string stage_reference() {
  std::string text =
      "# Stages\n\nGenerated from the stage declarations by `lockstep stages --markdown`. The "
      "kinds\n"
      "`kernel` and `plugin` run [your own code](own-code.md).\n";
  for (const StageDeclaration& stage : stage_catalog()) {
    text += fmt::format("\n## {}\n\n{} {}\n\n```text\n{}\n```\n\n", stage.name, stage.summary,
                        comparison_text(stage), stage.definition);
    text += citations_text(stage);
    text += "| Role | Name | Values | Default | Meaning |\n|---|---|---|---|---|\n";
    for (Names row : rows_of(stage)) {
      row[1] = "`" + row[1] + "`";
      text += "| " + join(row, " | ") + " |\n";
    }
  }
  return text;
}

}  // namespace lockstep
