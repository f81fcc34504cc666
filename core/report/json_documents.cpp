#include "core/report/json_documents.hpp"

#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "core/array/attributes_json.hpp"
#include "core/array/regrid.hpp"
#include "core/array/spec_json.hpp"
#include "core/stage/solver.hpp"

namespace lockstep {
namespace {

// nlohmann's JSON writes a number that is not finite as null.
using Json = nlohmann::ordered_json;

constexpr int format = 1;

std::string text_of(const Json& document) {
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json side_entry(const BackendInfo& info) {
  return {{"name", info.name}, {"environment", info.environment}};
}

Json launch_entry(const LaunchReport& launch, Index number) {
  Json entry{{"number", number}};
  if (launch.counterpart) entry["counterpart"] = *launch.counterpart;
  for (const auto& [key, text] : {std::pair("kernel", &launch.kernel),
                                  {"site", &launch.site},
                                  {"definition", &launch.definition},
                                  {"cause", &launch.cause},
                                  {"inputs", &launch.inputs}}) {
    if (!text->empty()) entry[key] = *text;
  }
  if (!launch.stack.empty()) entry["stack"] = launch.stack;
  return entry;
}

Json stage_entry(const StageReport& stage, const std::string& backend) {
  const Judgement& judgement = stage.judgement;
  Json entry{{"id", stage.id},
             {"kind", stage.kind},
             {"backend", backend},
             {"verdict", name_of(judgement.verdict)},
             {"basis", judgement.basis},
             {"max_abs_error", judgement.max_abs_error},
             {"relative_l2", judgement.relative_l2},
             {"error_over_limit", judgement.error_over_limit},
             {"worst_index", judgement.worst ? Json(judgement.worst->index) : Json()},
             {"elements_off", stage.coverage > 0 ? Json(judgement.elements_off) : Json()},
             {"coverage", stage.coverage},
             {"drift", stage.drift},
             {"seconds", stage.seconds},
             {"reference_seconds", stage.reference_seconds},
             {"message", explain(stage)},
             {"warnings", stage.warnings}};
  if (!stage.output.empty()) entry["output"] = stage.output;
  if (stage.value) entry["value"] = *stage.value;
  entry["repeats"] = stage.repeats;
  entry["repeatable"] = stage.repeats > 1 ? Json(stage.repeatable) : Json();
  entry["faults"] = Json::array();
  for (const Fault& fault : stage.faults) {
    constexpr std::array places{"before_start", "past_end", "input_changed"};
    entry["faults"].push_back({{"kind", places.at(static_cast<std::size_t>(fault.place))},
                               {"buffer", fault.buffer},
                               {"bytes", fault.bytes}});
  }
  if (!stage.against.empty()) entry["compared_with"] = stage.against;
  if (!stage.compiler.empty()) entry["compiler"] = stage.compiler;
  if (stage.iteration) entry["iteration"] = *stage.iteration;
  if (!stage.phase.empty()) entry["phase"] = stage.phase;
  if (stage.iterations > 0) entry["iterations"] = stage.iterations;
  if (!stage.mismatch.empty()) entry["mismatch"] = stage.mismatch;
  if (stage.blame) entry["wrong"] = name_of(stage.blame->wrong);
  if (stage.slower) entry["slower"] = true;
  if (stage.cases > 0) entry["cases"] = stage.cases;
  if (!stage.example.empty()) entry["case"] = stage.example;
  if (!stage.checksums.empty()) entry["checksums"] = stage.checksums;
  if (stage.launch) entry["launch"] = launch_entry(*stage.launch, stage.iteration.value_or(0));
  return entry;
}

Json id_entry(const StageReport* stage) { return stage ? Json(stage->id) : Json(); }

Json outcome_entry(const Report& report) {
  const StageReport* first = report.first_divergence();
  Json entry{{"verdict", name_of(report.verdict())}, {"first_divergence", id_entry(first)}};
  entry["iteration"] = first && first->iteration ? Json(*first->iteration) : Json();
  if (!report.unavailable.empty()) entry["unavailable"] = report.unavailable;
  if (const auto& counts = report.launches)
    entry["launches"] = {
        {"all", counts->all}, {"judged", counts->judged()}, {"not_judged", counts->unjudged}};
  if (!report.over_time) return entry;
  entry["first_difference"] = id_entry(report.first_difference());
  entry["environment_changes"] = Json::array();
  const auto stated = [](const std::string& fact) { return fact.empty() ? Json() : Json(fact); };
  for (const auto& [name, before, after] : report.changes()) {
    entry["environment_changes"].push_back(
        {{"name", name}, {"old", stated(before)}, {"new", stated(after)}});
  }
  return entry;
}

Json report_entry(const Reports& reports) {
  const Report& main = decisive(reports);
  Json document{{"format", format}};
  document.update(outcome_entry(main));
  document["backend"] = side_entry(main.backend);
  document["reference"] = side_entry(main.reference);
  document["notes"] = notes_of(reports);
  for (const Report& report : reports) {
    Json entry = side_entry(report.backend);
    entry.update(outcome_entry(report));
    document["backends"].push_back(entry);
  }
  for (const Report& report : reports) {
    for (const StageReport& stage : report.stages)
      document["stages"].push_back(stage_entry(stage, report.backend.name));
  }
  return document;
}

Json diagnosis_entry(const diagnose::Diagnosis& diagnosis) {
  Json entry{{"stage", diagnosis.report.stages.back().id},
             {"cause", name_of(diagnosis.findings.likeliest())},
             {"findings", Json::array()},
             {"experiments", Json::array()},
             {"reproducer", Json()}};
  for (const diagnose::Finding& finding : diagnosis.findings.all()) {
    entry["findings"].push_back(
        {{"cause", name_of(finding.cause)}, {"evidence", finding.evidence}});
  }
  for (const diagnose::Experiment& experiment : diagnosis.experiments) {
    entry["experiments"].push_back({{"what", experiment.what}, {"result", experiment.result}});
  }
  if (const auto& reproducer = diagnosis.reproducer; reproducer && diagnosis.failing_case) {
    entry["reproducer"] = {
        {"folder", reproducer->folder},
        {"shape", diagnosis.failing_case->trial.work.inputs.at("input").spec().shape()},
        {"still_fails", reproducer->still_fails ? Json(*reproducer->still_fails) : Json()},
        {"message", reproducer->account}};
  }
  return entry;
}

Json run_entry(const BackendInfo& backend, const std::vector<StageRun>& stages) {
  Json document{{"format", format}, {"backend", side_entry(backend)}, {"stages", Json::array()}};
  for (const StageRun& stage : stages) {
    Json entry{{"id", stage.id},
               {"kind", stage.kind},
               {"seconds", stage.seconds},
               {"warnings", stage.warnings},
               {"result", spec_entry(stage.specs.front())}};
    if (!stage.compiler.empty()) entry["compiler"] = stage.compiler;
    if (const auto value = stage.value()) entry["value"] = *value;
    for (const auto& [name, value] : stage.scalars) entry["values"][name] = value;
    if (const auto& residuals = stage.residuals) {
      entry["iterations"] = iterations_in(*residuals);
      for (Index i = 0, count = iterations_in(*residuals); i < count; ++i)
        entry["residuals"].push_back(residuals->at(i));
    }
    document["stages"].push_back(entry);
  }
  return document;
}

}  // namespace

std::string report_json(const Reports& reports) { return text_of(report_entry(reports)); }

std::string diagnosis_json(const diagnose::Diagnosis& diagnosis) {
  Json document = report_entry({diagnosis.report});
  document["diagnosis"] = diagnosis.examined ? diagnosis_entry(diagnosis) : Json();
  return text_of(document);
}

std::string doctor_json(const doctor::DoctorReport& report) {
  Json document{{"format", format}, {"healthy", report.healthy}, {"environment", report.facts}};
  for (const auto& [name, works, message, environment] : report.examined)
    document["backends"].push_back(
        {{"name", name}, {"works", works}, {"message", message}, {"environment", environment}});
  return text_of(document);
}

std::string run_json(const BackendInfo& backend, const std::vector<StageRun>& stages,
                     const Names& passes, const std::optional<Report>& check,
                     const std::map<Index, std::vector<StageRun>>& volumes) {
  Json document = run_entry(backend, stages);
  for (const auto& [t, own] : volumes) {
    Json entry{{"t", t}, {"stages", run_entry(backend, own)["stages"]}};
    for (Json& stage : entry["stages"]) stage.erase("result");
    document["volumes"].push_back(entry);
  }
  if (!passes.empty()) document["passes"] = passes;
  if (check) document["check"] = report_entry({*check});
  return text_of(document);
}

std::string sweep_json(const BackendInfo& backend, const std::vector<StageRun>& stages,
                       const execute::Sweep& sweep) {
  Json document = run_entry(backend, stages);
  document["sweep"] = {
      {"stage", sweep.stage}, {"parameter", sweep.parameter}, {"values", sweep.values}};
  return text_of(document);
}

}  // namespace lockstep
