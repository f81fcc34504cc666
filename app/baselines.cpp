#include <algorithm>

#include <fmt/format.h>

#include "app/checks.hpp"
#include "app/publish.hpp"
#include "app/terminal.hpp"
#include "core/baseline/difference.hpp"
#include "core/baseline/record.hpp"
#include "core/baseline/verify.hpp"
#include "core/io/baseline_file.hpp"
#include "core/io/inputs.hpp"
#include "core/io/taps.hpp"
#include "core/json_documents.hpp"

namespace lockstep {
namespace {

Report differences(const Arguments& arguments, io::Outputs& outputs, const Monitor& monitor) {
  const diff::Rules rules{arguments.require_identical, arguments.tolerance,
                          !arguments.html.empty()};
  const std::string& good = arguments.subject;
  const std::string& bad = arguments.other;
  std::error_code absent;
  if (io::is_for_taps(good) || io::is_for_taps(bad)) {
    const auto open = [&](const std::string& folder) {
      if (std::filesystem::is_regular_file(folder, absent))
        throw InputError(folder +
                         " is a file, and taps are compared only with another folder of taps");
      diff::TapSeries series = io::open_taps(folder);
      for (const diff::Tap& tap : series.taps) outputs.protect(tap.array.file);
      outputs.protect(io::Path(folder) / "environment.txt");
      return series;
    };
    const diff::TapSeries before = open(good);
    const diff::TapSeries now = open(bad);
    std::vector<diff::TapSeries> others;
    std::ranges::transform(arguments.also_good, std::back_inserter(others), open);
    reserve_reports(arguments, outputs);
    return compare_taps(before, now, others, rules, monitor);
  }
  if (io::is_baseline(good) && io::is_baseline(bad)) {
    if (!arguments.also_good.empty())
      throw InputError("--also-good is for taps and arrays; the CPU gives a baseline's limits");
    outputs.protect(good);
    outputs.protect(bad);
    reserve_reports(arguments, outputs);
    const Panel panel(compare_options(arguments, "cpu", monitor.stop, ""));
    return compare_baselines(baseline::Unpacked(io::open_baseline(good)),
                             baseline::Unpacked(io::open_baseline(bad)), rules, panel.sides,
                             monitor);
  }
  const auto open = [&](const std::string& location) {
    Source source = io::open_array(location);
    outputs.protect(source);
    return source;
  };
  diff::Pair pair{open(good), open(bad), {}};
  std::ranges::transform(arguments.also_good, std::back_inserter(pair.also_good), open);
  reserve_reports(arguments, outputs);
  return compare_arrays({good}, {bad}, pair, rules, monitor);
}

}  // namespace

ExitStatus record(const Arguments& arguments, const std::stop_token& stop) {
  const Pipeline pipeline = with_overrides(read_pipeline(arguments.subject), arguments.overrides);
  baseline::Part part{make_plan(pipeline, io::open_inputs)};
  const io::Path file = arguments.output;
  io::Outputs outputs(pipeline, part.plan.sources);
  outputs.reserve(file);
  reserve_reports(arguments, outputs);
  const Panel panel(
      compare_options(arguments, arguments.backend_or("cuda"), stop,
                      "Nothing was recorded. --backend cpu records the CPU's results instead."));
  const BackendInfo backend = panel.sides.tested.info();
  if (arguments.max_size)
    part = baseline::part_within(pipeline, part.plan, backend.precision, *arguments.max_size);

  Terminal terminal(part.plan, stop);
  const io::Path hidden = outputs.begin(file);
  std::unique_ptr<io::BaselineWriter> writer;
  io::writing(file, [&] { writer = std::make_unique<io::BaselineWriter>(hidden); });
  const auto keep = [&](const std::string& key, const Array& array, const Monitor& monitor) {
    io::writing(file, [&] {
      part.plan.sources.contains(key) ? writer->add_input(key, array, monitor)
                                      : writer->add_output(key, array, monitor);
    });
  };
  std::vector<StageRun> stages;
  const baseline::Baseline recorded = baseline::record(
      pipeline, part, panel.sides, terminal.observer(), keep, [&](const StageTrial& trial) {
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
  io::writing(file, [&] { writer->finish(recorded); });
  terminal.clear();
  std::error_code unknown;
  publish(arguments, outputs,
          fmt::format(
              "{}\n{}: {}, {}\n", run_text(backend, stages), file.string(),
              format_bytes(static_cast<double>(std::filesystem::file_size(hidden, unknown))),
              part.coverage < 1
                  ? fmt::format("{:.3g}% of the data ({})", 100 * part.coverage, part.description)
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
  io::Outputs outputs(pipeline, plan.sources);
  if (replay.code) outputs.protect(*replay.code, {});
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
  const Report report = differences(arguments, outputs, terminal.monitor("comparing"));
  for (const StageReport& stage : report.stages) terminal.warn(stage.label(), stage.warnings);
  terminal.clear();
  return publish(arguments, outputs, {report}, stop);
}

}  // namespace lockstep
