#include <algorithm>

#include <fmt/format.h>

#include "core/backend/user/code.hpp"
#include "core/verify/baseline/verify.hpp"

namespace lockstep::baseline {
namespace {

/// Whether the code's file is still there, and no longer holds it.
bool has_changed(const RecordedCode& code, const StageDefinition& stage) try {
  if (!user::kernel_form(code.name)) return read_file(code.origin) != code.content;
  Names flags;
  if (const Setting* given = stage.code.find("flags")) {
    for (const Setting& flag : given->as_list()) flags.push_back(flag.as_text("flags"));
  }
  return user::read_kernel(code.origin, flags).content != code.content;
} catch (const InputError&) {
  return false;
}

}  // namespace

Pipeline pipeline_to_replay(const Unpacked& baseline, const Replay& replay) {
  Pipeline pipeline = baseline.pipeline;
  Names replaced;
  for (const StageDefinition& today :
       replay.code ? replay.code->stages : std::vector<StageDefinition>()) {
    StageDefinition* stage = find_named(pipeline.stages, today.name);
    if (!stage || !stage->enabled || !today.declaration->reference_spec) continue;
    const StageDefinition recorded = std::exchange(*stage, today);
    stage->enabled = true;
    stage->inputs.erase("input");
    for (const auto& [port, wire] : recorded.inputs) {
      if (find_named(today.declaration->inputs, port)) stage->inputs[port] = wire;
    }
    replaced.push_back(today.name);
  }
  if (replay.code && replaced.empty()) {
    throw InputError(
        fmt::format("--code {}: it has no kernel or plugin with the id of a recorded stage ({})",
                    replay.code->file.string(), join(names_of(baseline.plan.steps))));
  }
  for (const std::string& setting : replay.overrides.settings) {
    if (!find_named(pipeline.stages, split(setting, '.').front()))
      throw InputError(fmt::format(
          "--set {}: {}", setting,
          unknown_name("stage", split(setting, '.').front(), names_of(pipeline.stages))));
  }
  pipeline = with_overrides(pipeline, replay.overrides);

  Names untrusted;
  for (const StageDefinition& stage : pipeline.stages) {
    if (stage.enabled && stage.declaration->reference_spec &&
        std::ranges::count(replaced, stage.name) == 0)
      untrusted.push_back(fmt::format("{} ({})", stage.name, stage.declaration->name));
  }
  if (replay.trust || untrusted.empty()) return pipeline;
  UntrustedCode refusal(fmt::format(
      "{} holds code, which can do anything that you can: {}. Give --trust to run it, or --code "
      "PIPELINE to run your own in its place",
      baseline.record.file.string(), join(untrusted)));
  refusal.files = names_of(baseline.record.code);
  throw std::move(refusal);
}

Names stale_code_notes(const Unpacked& baseline, const Pipeline& replayed) {
  Names notes;
  for (const RecordedCode& code : baseline.record.code) {
    const auto user = std::ranges::find_if(replayed.stages, [&](const StageDefinition& stage) {
      const Setting* file = stage.enabled ? stage.code.find("file") : nullptr;
      return file && file->folder == baseline.folder.path() && file->text == code.name;
    });
    if (user == replayed.stages.end() || !has_changed(code, *user)) continue;
    notes.push_back(fmt::format(
        "{} has changed since, but this ran the recorded code of {}; --code PIPELINE runs today's.",
        code.origin, user->name));
  }
  return notes;
}

}  // namespace lockstep::baseline
