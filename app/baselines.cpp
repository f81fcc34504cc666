#include <fmt/format.h>

#include "app/checks.hpp"
#include "app/publish.hpp"
#include "app/terminal.hpp"
#include "core/api/inputs/inputs.hpp"
#include "core/api/stored_pair.hpp"
#include "core/report/json_documents.hpp"
#include "core/verify/baseline/file.hpp"
#include "core/verify/baseline/recording.hpp"
#include "core/verify/baseline/verify.hpp"

namespace lockstep {

ExitStatus record(const Arguments& arguments, const std::stop_token& stop) {
  const Pipeline pipeline = with_overrides(read_pipeline(arguments.subject), arguments.overrides);
  baseline::Part part{make_plan(pipeline, io::open_inputs)};
  const io::Path file = arguments.output;
  io::Outputs outputs(files_read(pipeline, part.plan.sources));
  outputs.reserve(file);
  reserve_reports(arguments, outputs);
  const Panel panel(
      compare_options(arguments, arguments.backend_or("cuda"), stop,
                      "Nothing was recorded. --backend cpu records the CPU's results instead."));
  const BackendInfo backend = panel.sides.tested.info();
  if (arguments.max_size)
    part = baseline::part_within(pipeline, part.plan, backend.precision, *arguments.max_size);

  Terminal terminal(part.plan, stop);
  std::vector<StageRun> stages;
  const Index bytes = io::record_baseline(
      pipeline, part, panel.sides, file, outputs, terminal.observer(),
      [&](const StageTrial& trial) {
        const StageReport& stage = trial.report;
        const Array& first = trial.tested.front();
        stages.push_back({stage.id,
                          stage.kind,
                          stage.seconds,
                          stage.warnings,
                          {first.spec()},
                          {stage.value ? std::optional(first) : std::nullopt},
                          stage.compiler});
        if (!stage.repeatable)
          stages.back().warnings.emplace_back("its last bits vary from run to run");
        terminal.warn(stage.id, stages.back().warnings);
      });
  terminal.clear();
  publish(arguments, outputs,
          fmt::format("{}\n{}: {}, {}\n", run_text(backend, stages), file.string(),
                      format_bytes(static_cast<double>(bytes)),
                      part.coverage < 1 ? fmt::format("{:.3g}% of the data ({})",
                                                      100 * part.coverage, part.description)
                                        : counted(std::ssize(stages), "stage")),
          run_json(backend, stages), stop);
  return ExitStatus::done;
}

ExitStatus verify(const Arguments& arguments, const std::stop_token& stop) {
  const baseline::Unpacked unpacked(io::open_baseline(arguments.subject));
  baseline::Replay replay{arguments.overrides, std::nullopt, arguments.trust};
  if (!arguments.code.empty()) replay.code = read_pipeline(arguments.code);
  const Pipeline pipeline = pipeline_to_replay(unpacked, replay);
  const Plan plan = unpacked.plan_for(pipeline);
  io::Outputs outputs(files_read(pipeline, plan.sources));
  if (replay.code) outputs.protect(files_read(*replay.code, {}));
  reserve_reports(arguments, outputs);

  Terminal terminal(plan, stop);
  const Names stale = stale_code_notes(unpacked, pipeline);
  const Reports reports = for_each_backend(
      arguments.backends_or(default_backend(unpacked.record)), [&](const std::string& backend) {
        const CompareOptions options = compare_options(
            arguments, backend, stop,
            "The GPU was not checked. --backend cpu holds the CPU to the baseline instead.");
        Report report =
            baseline::verify(unpacked, plan, options, terminal.observer(), terminal.warner());
        report.notes.insert(report.notes.end(), stale.begin(), stale.end());
        return report;
      });
  terminal.clear();
  return publish(arguments, outputs, reports, stop);
}

ExitStatus difference(const Arguments& arguments, const std::stop_token& stop) {
  io::Outputs outputs;
  Terminal terminal(stop);
  const io::StoredPair pair = io::open_pair(arguments.subject, arguments.other, arguments.also_good,
                                            compare_options(arguments, "cpu", stop, ""), outputs);
  reserve_reports(arguments, outputs);
  const Report report =
      pair.compare({arguments.require_identical, arguments.tolerance, !arguments.html.empty()},
                   terminal.monitor("comparing"));
  for (const StageReport& stage : report.stages) terminal.warn(stage.label(), stage.warnings);
  terminal.clear();
  return publish(arguments, outputs, {report}, stop);
}

}  // namespace lockstep
