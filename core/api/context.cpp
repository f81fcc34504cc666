#include "core/api/context.hpp"

#include <algorithm>

#include "core/api/examples.hpp"
#include "core/api/inputs/inputs.hpp"
#include "core/io/formats/dicom_dictionary.hpp"
#include "core/io/png.hpp"
#include "core/report/html.hpp"
#include "core/report/json_documents.hpp"
#include "core/report/junit.hpp"

namespace lockstep::api {

execute::MemoryLimit Context::memory_limit(Index processes) const {
  execute::MemoryLimit limit = execute::memory_limit(memory, processes);
  limit.scratch = scratch;
  limit.device = gpu_memory;
  return limit;
}

Observer Context::observer(const Plan& plan) const {
  const auto on_activity = [this, &plan](const Activity& activity) {
    if (!on_progress) return;
    if (plan.steps.empty())
      return on_progress({.what = activity.what, .fraction = activity.fraction});
    on_progress({plan.steps[activity.step].name, activity.step, plan.steps.size(), activity.what,
                 activity.fraction});
  };
  return {stop, on_activity,
          [this](std::size_t /*step*/, const std::string& text) { print(text); }};
}

Monitor Context::monitor(const std::string& what) const {
  const auto report = [this, what](double fraction) {
    if (on_progress) on_progress({.what = what, .fraction = fraction});
  };
  report(0);
  return {stop, report, std::bind_front(&Context::print, this)};
}

void Context::print(const std::string& text) const {
  if (on_print) on_print(text);
}

void Context::warn(const std::string& stage, const Names& warnings) const {
  for (const std::string& warning : on_warning ? warnings : Names()) on_warning(stage, warning);
}

Installation adopt(Installation installation) {
  if (const Path tags = installation.data() / "dicom.dic"; std::filesystem::exists(tags))
    io::dicom::use_dictionary(tags);
  return installation;
}

Pipeline open_pipeline(const Context& context, const std::string& name,
                       const Overrides& overrides) {
  Pipeline pipeline =
      with_overrides(read_pipeline(pipeline_named(context.installation, name)), overrides);
  warn_of_idle_settings(context, pipeline, overrides);
  return pipeline;
}

void warn_of_idle_settings(const Context& context, const Pipeline& pipeline,
                           const Overrides& overrides) {
  const auto is_set = [&](const std::string& target) {
    return std::ranges::any_of(overrides.settings,
                               [&](const std::string& text) { return text.starts_with(target); });
  };
  for (const StageDefinition& stage : pipeline.stages) {
    if (stage.enabled || is_set(stage.name + ".enabled=") ||
        std::ranges::count(overrides.skip, stage.name) > 0)
      continue;
    const bool fed = std::ranges::any_of(stage.references, [&](const auto& reference) {
      const StageDefinition* source = find_named(pipeline.stages, reference.second.source);
      return source && source->enabled && is_set(source->name + ".enabled=");
    });
    if (fed || is_set(stage.name + "."))
      context.warn(stage.name, {"it is skipped, so it changes nothing; add --set " + stage.name +
                                ".enabled=true"});
  }
}

PlannedPipeline plan_pipeline(const Pipeline& pipeline, const std::vector<Wire>& targets) {
  return {pipeline, make_plan(pipeline, io::open_inputs, targets)};
}

Publication::Publication(ReportFiles files, const std::vector<Path>& inputs)
    : outputs(inputs), files_(std::move(files)) {
  for (const Path& file : {files_.json, files_.html, files_.junit}) {
    if (!file.empty()) outputs.reserve(file);
  }
}

Result Publication::commit(const Context& context, Result result, const Reports& reports) {
  if (!files_.html.empty())
    outputs.write(files_.html, report_html(reports, files_.title, io::encode_png));
  if (!files_.junit.empty()) outputs.write(files_.junit, report_junit(reports, files_.title));
  if (!files_.json.empty()) outputs.write(files_.json, result.json);
  outputs.commit({context.stop});
  return result;
}

Result Publication::commit_check(const Context& context, const Reports& reports,
                                 const std::string& more) {
  return commit(
      context, {decisive(reports).exit_status(), report_text(reports) + more, report_json(reports)},
      reports);
}

}  // namespace lockstep::api
