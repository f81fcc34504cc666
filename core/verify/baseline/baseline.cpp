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

StageCase Unpacked::case_of(const Step& step, const Monitor& monitor) const {
  Chain chain;
  for (const std::string& key : step.needs())
    chain.values[key] =
        (record.inputs.contains(key) ? record.inputs : record.outputs).at(key).read(monitor);
  return {step.declaration, chain.inputs(step), chain.parameters(step)};
}

std::vector<Array> Unpacked::outputs_of(const Step& step, const Monitor& monitor) const {
  std::vector<Array> arrays;
  arrays.reserve(step.outputs.size());
  for (const std::string& key : step.outputs)
    arrays.push_back(record.outputs.at(key).read(monitor));
  return arrays;
}

std::string Unpacked::corrected_since(const Step& step) const {
  InputSpecs specs;
  for (const auto& [port, key] : step.inputs)
    specs[port] = (record.inputs.contains(key) ? record.inputs : record.outputs).at(key).spec;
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
