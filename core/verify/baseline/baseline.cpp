#include "core/verify/baseline/baseline.hpp"

#include <fmt/format.h>

#include "core/verify/compare/compare.hpp"
#include "core/verify/diff/arrays.hpp"

namespace lockstep::baseline {

std::string default_backend(const Baseline& baseline) {
  if (baseline.on_gpu) return "cuda";
  return baseline.backend.precision == Precision::float32 ? "cpu" : "cpu64";
}

BackendInfo recorded_side(const Baseline& baseline) {
  BackendInfo side = baseline.backend;
  side.name = baseline.file;
  for (const RecordedStage& stage : baseline.stages) {
    if (!stage.compiler.empty()) side.environment["compiler of " + stage.name] = stage.compiler;
  }
  return side;
}

Names provenance(const Baseline& baseline) {
  Names notes{fmt::format("{} was recorded at {} with {}.", baseline.file.string(),
                          baseline.created, baseline.backend.name)};
  if (baseline.coverage < 1) {
    notes.push_back(
        fmt::format("Coverage: {:.3g}% of the data, {}.", 100 * baseline.coverage, baseline.part));
  }
  return notes;
}

Unpacked::Unpacked(Baseline baseline) : record(std::move(baseline)) {
  for (const RecordedCode& code : record.code) {
    try {
      write_file(folder.path() / std::filesystem::path(code.name).filename(), code.content);
    } catch (const InputError& error) {
      throw InputError(fmt::format("cannot unpack {} into {}: {}", code.name,
                                   folder.path().string(), error.what()));
    }
  }
  pipeline =
      parse_pipeline(record.pipeline, record.file.string() + ":/pipeline", folder.path(), true);
  for (StageDefinition& stage : pipeline.stages)
    stage.parameters = stage.declaration->as_recorded(stage.parameters);
  plan = plan_for(pipeline);
  for (const Step& step : plan.steps) {
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      const std::string& key = step.outputs[i];
      const auto stored = record.outputs.find(key);
      if (stored != record.outputs.end() &&
          (step.declaration->outputs[i].open_ended ||
           diff::comparable(stored->second.spec, plan.specs.at(key))))
        continue;
      throw InputError(fmt::format("{} is damaged: it does not hold {} as {}", record.file.string(),
                                   key, describe(plan.specs.at(key))));
    }
  }
}

Plan Unpacked::plan_for(const Pipeline& changed) const {
  return make_plan(changed, [&](const Pipeline&) { return record.inputs; });
}

Sources Unpacked::arrays() const {
  Sources all = record.inputs;
  all.insert(record.outputs.begin(), record.outputs.end());
  return all;
}

StageCase Unpacked::case_of(const Step& step, const StepPart& part, const Monitor& monitor) const {
  return Values(arrays()).case_of(step, part, monitor);
}

std::vector<Array> Unpacked::outputs_of(const Step& step, const StepPart& part,
                                        const Monitor& monitor) const {
  std::vector<Array> outputs;
  for (const std::string& key : step.outputs) {
    const Source& source = record.outputs.at(key);
    outputs.push_back(source.read_box(part.box.value_or(whole_box(source.spec)), monitor));
  }
  return outputs;
}

SlabCut Unpacked::cut_of(const Step& step) const {
  const RecordedStage* stage = find_named(record.stages, step.name);
  if (!stage || step.outputs.size() > 1 || step.declaration->reference_spec) return {};
  const auto [axis, thickness, picked] = stage->cut;
  const bool sound =
      axis >= 0 && axis < plan.specs.at(step.outputs.front()).rank() && thickness > 0;
  return sound ? stage->cut : SlabCut();
}

std::string Unpacked::corrected_since(const Step& step) const {
  const InputSpecs specs = Values(arrays()).specs(step);
  Names changes;
  for (const auto& [revision, what] :
       derive_in(Precision::float32, *step.declaration, specs, step.parameters).corrections) {
    if (revision > record.definitions) changes.push_back(what);
  }
  if (changes.empty()) return "";
  return fmt::format("The definition of {} has been corrected since {} was recorded: {}.",
                     step.declaration->name, record.file.string(), join(changes, "; "));
}

}  // namespace lockstep::baseline
