#include "core/verify/reproduce/documents.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/backend/user/code.hpp"

namespace lockstep::reproduce {
namespace {

std::string input_line(const std::string& port, const ArraySpec& spec) {
  Names axes;
  std::vector<double> spacing;
  bool known = true;
  for (const Axis& axis : spec.axes) {
    axes.push_back(toml_string(axis.name));
    if (axis.name == "angle" || axis.name == "frame" || axis.name == "t") continue;
    known = known && spacing.emplace_back(axis.spacing) > 0;
  }
  return fmt::format(
      "{} = {{ path = \"{}\", axes = [{}]{} }}\n", port, input_file(port), join(axes),
      known && !spacing.empty() ? fmt::format(", spacing = [{}]", fmt::join(spacing, ", ")) : "");
}

/// Points a table's `file` at a copy of the plugin in the reproducer's folder.
void bundle_plugin(Setting& table, const std::string& prefix, OneStage& result) {
  const Setting* file = table.find("file");
  if (!file || file->as_text("file").starts_with(user::example_prefix)) return;
  const std::filesystem::path path = file->folder / file->as_text("file");
  const std::string name = prefix + path.filename().string();
  result.plugins[name] = path;
  table.put("file", {.text = name});
}

Setting bundled_code(Setting table, const Program& program, OneStage& result) {
  if (program.code.form == Code::Form::plugin) {
    bundle_plugin(table, "plugin_", result);
  } else {
    result.code_file = "kernel" + std::filesystem::path(program.code.file).extension().string();
    table.put("file", {.text = result.code_file});
  }
  if (Setting* reference = find_named(table.members, "reference"))
    bundle_plugin(*reference, "reference_", result);
  return table;
}

/// Indents text, so that Markdown shows it as code whatever it holds.
std::string verbatim(const std::string& text) {
  std::string block = "    ";
  for (const char c : text.substr(0, text.find_last_not_of('\n') + 1))
    block += c == '\n' ? "\n    " : std::string(1, c);
  return block + "\n";
}

std::string purpose_of(const std::string& file) {
  const std::vector<std::pair<std::string, std::string>> purposes{
      {"input", "An input, in NumPy's format"},
      {"angles", "The input's angles, in radians"},
      {"expected", "What the stage should give"},
      {"actual", "What it gave"},
      {"limit", "How far rounding can move each value"},
      {"repro.cu", "The kernel, with a program that runs and checks it"},
      {"pipeline", "The stage, for Lockstep"},
      {"environment", "The machine, the driver and the compilers"}};
  for (const auto& [start, purpose] : purposes) {
    if (file.starts_with(start)) return purpose;
  }
  return "The stage's code";
}

}  // namespace

OneStage one_stage_pipeline(const diagnose::FailingCase& failing_case) {
  const StageCase& work = failing_case.trial.work;
  const ArraySpec& input = work.inputs.at("input").spec();
  OneStage result{.toml = "format = 1\n\n[inputs]\n" + input_line("input", input)};
  for (const auto& [port, array] : work.inputs) {
    if (port != "input") result.toml += input_line(port, array.spec());
  }
  if (!input.attributes[attribute::angles].empty() && !work.inputs.contains("angles")) {
    result.toml += "angles = { path = \"angles.npy\", unit = \"radians\" }\n";
  }
  const std::string& id = failing_case.step.name;
  StageDefinition stage{.name = work.inputs.contains(id) || id == "angles" ? id + "_stage" : id,
                        .declaration = work.stage,
                        .inputs = {{"input", {"input", ""}}},
                        .parameters = work.parameters,
                        .tolerance = failing_case.step.tolerance};
  if (const auto program = work.derive().program)
    stage.code = bundled_code(failing_case.step.code, *program, result);
  result.toml += stage_text(stage);
  return result;
}

std::string environment_text(const Report& report) {
  std::string text;
  for (const auto& [role, side] :
       {std::pair("tested", &report.backend), {"reference", &report.reference}}) {
    std::vector<Names> rows;
    for (const auto& [name, value] : side->environment) rows.push_back({name, value});
    const std::string& compiler = report.stages.back().compiler;
    if (side == &report.backend && !compiler.empty())
      rows.push_back({"stage's compiler", compiler});
    text += fmt::format("{}: {}\n{}", role, side->name, format_table(rows, "  "));
  }
  return text;
}

std::string bug_report(const diagnose::Diagnosis& diagnosis,
                       const diagnose::FailingCase& failing_case, const std::string& command,
                       const std::string& account, const Names& files) {
  const StageReport& stage = failing_case.trial.report;
  const StageDeclaration& declaration = *failing_case.step.declaration;
  const diagnose::Cause cause = diagnosis.findings.likeliest();
  std::string text = fmt::format(
      "# `{}` {}{}\n\nA draft, written by Lockstep. Read it before you send it: it names this "
      "host.\n\n",
      stage.id, stage.judgement.verdict == Verdict::failed ? "fails" : "gives a wrong result",
      cause == diagnose::Cause::unknown ? "" : fmt::format(": {}", in_words(cause)));
  text +=
      "## What happens\n\n" +
      verbatim(wrapped(fmt::format("On {}, with the input {}:", describe(diagnosis.report.backend),
                                   describe(failing_case.trial.work.inputs.at("input").spec())),
                       "") +
               wrapped(explain(stage) + " " + provenance(stage), ""));
  if (!declaration.definition.empty())
    text += fmt::format("\nThe stage is `{}`:\n\n{}", declaration.name,
                        verbatim(declaration.definition));
  text += "\n## To reproduce\n\nIn this folder:\n\n" + verbatim(command) +
          "\nWhen the folder was written:\n\n" + verbatim(wrapped(account, ""));
  text += "\n## Evidence\n\nFrom the original input.\n\n" +
          verbatim(findings_text(diagnosis) + "\nExperiments\n" +
                   experiments_text(diagnosis.experiments));
  text += "\n## Environment\n\n" + verbatim(environment_text(diagnosis.report));
  std::vector<Names> rows(files.size());
  std::ranges::transform(files, rows.begin(),
                         [](const std::string& file) { return Names{file, purpose_of(file)}; });
  return text + "\n## Files\n\n" + verbatim(format_table(rows));
}

}  // namespace lockstep::reproduce
