#include "core/verify/baseline/record.hpp"

#include <algorithm>
#include <ctime>

#include <fmt/chrono.h>

#include "core/backend/user/code.hpp"
#include "core/stage/solver.hpp"
#include "core/verify/baseline/phases.hpp"

namespace lockstep::baseline {
namespace {

void pack_plugin(Setting& table, const std::string& name, std::vector<RecordedCode>& code) {
  const Setting* file = table.find("file");
  if (!file || file->as_text("file").starts_with(user::example_prefix)) return;
  const std::string path =
      std::filesystem::absolute(file->folder / file->as_text("file")).lexically_normal();
  const auto known = std::ranges::find(code, path, &RecordedCode::origin);
  table.put("file",
            {.text = known != code.end()
                         ? known->name
                         : code.emplace_back(RecordedCode{name, path, read_file(path)}).name});
}

/// Moves the stages' code into the baseline, and points them at it.
Pipeline pack_code(Pipeline pipeline, const Plan& plan, std::vector<RecordedCode>& packed) {
  for (const Step& step : plan.steps) {
    InputSpecs specs;
    for (const auto& [port, key] : step.inputs) specs[port] = plan.specs.at(key);
    const std::optional<Program> program = step.declaration->derive(specs, step.parameters).program;
    if (!program) continue;
    Setting& table = find_named(pipeline.stages, step.name)->code;
    if (Setting* reference = find_named(table.members, "reference"))
      pack_plugin(*reference, step.name + ".reference.so", packed);
    const Code& code = program->code;
    if (code.form == Code::Form::plugin) {
      pack_plugin(table, step.name + ".so", packed);
      continue;
    }
    const std::filesystem::path path = std::filesystem::absolute(code.file).lexically_normal();
    packed.push_back({step.name + path.extension().string(), path, code.content});
    table.put("file", {.text = packed.back().name});
    Setting flags{.is_list = true};
    for (const std::string& flag : code.flags) flags.items.push_back({.text = flag});
    if (table.find("flags")) table.put("flags", flags);
  }
  return pipeline;
}

void require_sound(const StageTrial& trial, const std::string& backend) {
  const StageReport& stage = trial.report;
  const bool spoilt = is_divergence(stage.judgement.verdict);
  if (!spoilt && !trial.tested.empty()) return;
  const std::string message =
      fmt::format("stage '{}' on {}: {}\nNothing was recorded.", stage.id, backend, explain(stage));
  if (spoilt) throw StageFailure(message + " lockstep diagnose looks for the cause.");
  throw Unavailable(message);
}

}  // namespace

Baseline record(const Pipeline& pipeline, const Part& part, const Sides& sides,
                const Observer& observer, const Keeper& keep,
                const std::function<void(const StageTrial&)>& on_stage) {
  const Plan& plan = part.plan;
  plan.check_backend(sides.tested.info());
  Baseline baseline{
      .created = fmt::format("{:%Y-%m-%d %H:%M} UTC", fmt::gmtime(std::time(nullptr))),
      .backend = sides.tested.info(),
      .on_gpu = sides.tested.runs_kernels(),
      .coverage = part.coverage,
      .part = part.description};
  baseline.pipeline = pipeline_text(pack_code(pipeline, plan, baseline.code));
  Chain chain;
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    while (const auto key = chain.missing(step)) {
      const Array array =
          plan.sources.at(*key).read(observer.begin(index, "reading " + *key, 0, 0));
      keep(*key, chain.values[*key] = array, observer.begin(index, "writing " + *key, 0, 0));
    }
    const StageTrial trial =
        replay_stage(step, index, {step.declaration, chain.inputs(step), chain.parameters(step)},
                     {}, sides, observer);
    require_sound(trial, sides.tested.name());
    on_stage(trial);
    for (std::size_t i = 0; i < step.outputs.size(); ++i)
      keep(step.outputs[i], trial.tested[i], observer.begin(index, "writing its result", 0.8, 1));
    if (step.declaration->solver) {
      record_phases(step, trial.work, iterations_in(trial.tested.back()), sides.tested,
                    observer.begin(index, "keeping its states"), keep);
    }
    chain.store(step, trial.tested);
    std::erase_if(chain.values,
                  [&](const auto& held) { return !plan.needed_after(index, held.first); });
    baseline.stages.push_back(
        {step.name, step.declaration->name, trial.report.seconds, trial.report.compiler});
  }
  return baseline;
}

}  // namespace lockstep::baseline
