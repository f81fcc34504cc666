#include "core/api/baselines.hpp"

#include <fmt/format.h>

#include "core/report/json_documents.hpp"
#include "core/report/run_text.hpp"
#include "core/verify/baseline/file.hpp"

namespace lockstep::api {

RecordResult record(const Context& context, const RecordRequest& request) {
  const auto& [pipeline, plan] = request.subject;
  Publication publication(request.report, files_read(pipeline, plan.sources));
  publication.outputs.reserve(request.output);
  const CompareOptions options = request.check.options(
      context, request.check.backends_or("cuda").front(),
      "Nothing was recorded. --backend cpu records the CPU's results instead.");
  const baseline::Recording recording =
      baseline::record(pipeline, plan, request.max_size, options, request.output,
                       publication.outputs, context.observer(plan),
                       [&](const StageRun& stage) { context.warn(stage.id, stage.warnings); });
  const auto& [backend, stages, part, bytes] = recording;
  const std::string text = fmt::format(
      "{}\n{}: {}, {}\n", run_text(backend, stages), request.output.string(),
      format_bytes(static_cast<double>(bytes)),
      part.coverage < 1
          ? fmt::format("{:.3g}% of the data ({})", 100 * part.coverage, part.description)
          : counted(std::ssize(stages), "stage"));
  return {publication.commit(context, {ExitStatus::done, text, run_json(backend, stages)}),
          recording};
}

CheckResult verify(const Context& context, const VerifyRequest& request) {
  const CheckSettings& check = request.check;
  const baseline::Unpacked unpacked(io::open_baseline(request.baseline));
  const Pipeline pipeline = pipeline_to_replay(unpacked, request.replay);
  const Plan plan = unpacked.plan_for(pipeline);
  std::vector<Path> inputs = files_read(pipeline, plan.sources);
  if (request.replay.code)
    std::ranges::copy(files_read(*request.replay.code, {}), std::back_inserter(inputs));
  Publication publication(request.report, inputs);
  if (request.on_open) request.on_open(recorded_side(unpacked.record));
  const Names stale = stale_code_notes(unpacked, pipeline);
  const Reports reports = for_each_backend(
      check.backends_or(default_backend(unpacked.record)), [&](const std::string& backend) {
        const CompareOptions options = check.options(
            context, backend,
            "The GPU was not checked. --backend cpu holds the CPU to the baseline instead.");
        Report report = baseline::verify(unpacked, plan, options, context.observer(plan),
                                         check.listener(context));
        report.notes.insert(report.notes.end(), stale.begin(), stale.end());
        return report;
      });
  return {publication.commit_check(context, reports), reports};
}

}  // namespace lockstep::api
