#include "core/api/programs.hpp"

#include <fmt/format.h>

#include "core/report/json_documents.hpp"
#include "core/verify/capture/difference.hpp"
#include "core/verify/capture/findings.hpp"
#include "core/verify/capture/replay.hpp"
#include "core/verify/capture/watch.hpp"
#include "core/verify/capture/words.hpp"

namespace lockstep::api {
namespace {

using capture::Capture;

Result capture_result(const Capture& made) {
  LaunchCounts counts;
  Index kept = 0;
  Names failures;
  for (const capture::Step& step : made.steps) {
    counts.all += step.is_launch();
    kept += step.inputs_kept && std::ranges::all_of(step.uses, &capture::Use::has_values);
    StageReport line = report_on(step);
    const bool failed = note_failure(step, line);
    if (failed && failures.size() < 3)
      failures.push_back(as_sentence(mention(step)) + " " + explain(line));
    if (step.is_launch() && (failed || !step.unjudged.empty()))
      ++counts.unjudged[failed ? "failed" : step.unjudged];
  }
  double bytes = 0;
  for (const Path& file : capture::files_of(made.folder))
    bytes += static_cast<double>(std::filesystem::file_size(file));
  Names lines{fmt::format("\n{}: {} in {}, with the buffers of {} of its launches",
                          made.folder.string(), counted(std::ssize(made.steps), "step"),
                          format_bytes(bytes), kept)};
  for (const Names& more :
       {capture::coverage_notes(counts, "captured"), failures, ending_notes(made, "The program")})
    lines.insert(lines.end(), more.begin(), more.end());
  return {counts.judged() > 0 ? ExitStatus::done : ExitStatus::unable, join(lines, "\n") + "\n"};
}

Capture open_for_diff(const std::string& folder) {
  if (!capture::is_capture(folder))
    throw InputError(folder + " is not a capture, and a capture is compared only with another");
  return capture::open_capture(folder);
}

/// Captures a program again, if the machine is still what it was.
Capture recapture(const Context& context, const Capture& earlier, const capture::StepRanges& keep,
                  const Path& folder) {
  capture::Settings settings = earlier.settings;
  settings.keep.insert(settings.keep.end(), keep.begin(), keep.end());
  context.print(fmt::format("running {} again\n", join(earlier.command, " ")));
  Capture again =
      capture::watch(folder, {context.installation, earlier.command, settings, earlier.directory,
                              earlier.variables, true, context.stop});
  Monitor{context.stop}.check();
  const Report changes{.backend = again.origin(), .reference = earlier.origin()};
  for (const auto& [name, before, now] : changes.changes()) {
    if (name == "host") continue;
    throw Unavailable(
        fmt::format("{} cannot be captured again here: its {} was '{}', and is now '{}'",
                    earlier.folder.string(), name, before, now));
  }
  const Report same = compare_captures(earlier, again, {}, {}, {context.stop}).report;
  if (const StageReport* first = same.first_divergence()) {
    throw Unavailable(
        fmt::format("the program of {} no longer does what it did then, from {} on; it may have "
                    "been rebuilt, or draw random numbers",
                    earlier.folder.string(), first->label()));
  }
  again.folder = earlier.folder;
  return again;
}

/// Leaves the good capture's place with the bad one, where `diagnose` finds its reference.
void remember(const Capture& good, const Capture& bad) try {
  write_file(bad.folder / capture::compared_with, std::filesystem::absolute(good.folder).string());
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a capture may be read-only.
}

}  // namespace

Result watch(const Context& context, const WatchRequest& request) {
  Publication publication(request.report, {});
  std::optional<TemporaryFolder> scratch;
  const Path folder = request.settings.check ? scratch.emplace().path() : request.output;
  const Capture made = capture::watch(folder, {.installation = context.installation,
                                               .command = request.command,
                                               .settings = request.settings,
                                               .stop = context.stop,
                                               .by_ctrl_c = context.by_ctrl_c});
  Reports reports;
  Result result;
  if (request.settings.check) {
    reports = {check_report(made, !request.report.html.empty())};
    result = {reports.front().exit_status(), capture::check_text(reports.front()),
              report_json(reports)};
  } else {
    result = capture_result(made);
  }
  if (made.ending && made.ending->status != 0 && result.status != ExitStatus::diverged)
    result.status = static_cast<ExitStatus>(made.ending->status);
  // What was found before Ctrl-C is still reported.
  return publication.commit({}, result, reports);
}

DiffResult diff_captures(const Context& context, const DiffRequest& request) {
  if (!request.also_good.empty())
    throw InputError("--also-good is for taps and arrays, not captures");
  std::array runs{open_for_diff(request.good), open_for_diff(request.bad)};
  std::vector<Path> inputs = capture::files_of(request.good);
  std::ranges::copy(capture::files_of(request.bad), std::back_inserter(inputs));
  Publication publication(request.report, inputs);
  const auto compare = [&] {
    return compare_captures(runs[0], runs[1], request.hints, request.rules,
                            context.monitor("comparing"));
  };
  capture::CaptureDifference found = compare();
  std::optional<TemporaryFolder> scratch;
  if (request.rerun && !found.wanted[1].empty()) {
    scratch.emplace(context.scratch);
    for (const int side : {0, 1})
      runs[side] = recapture(context, runs[side], found.wanted[side],
                             scratch->path() / std::to_string(side));
    found = compare();
  }
  Report& report = found.report;
  if (!found.wanted[1].empty()) {
    report.notes.emplace_back(
        "To judge the steps whose values were not kept, add --rerun, or run these and compare the "
        "new captures:");
    for (const int side : {0, 1})
      report.notes.push_back("  " + recapture_command(runs[side], found.wanted[side]));
  }
  if (const StageReport* first = report.first_divergence(); first && first->kind == "launch") {
    remember(runs[0], runs[1]);
    report.notes.push_back(
        fmt::format("For its cause and a reproducer: lockstep diagnose {} --launch {} --repro DIR",
                    shell_word(request.bad), first->iteration.value_or(0)));
  }
  return {{publication.commit_check(context, {report}), {report}},
          [](const StageReport&) { return std::nullopt; },
          inputs};
}

CheckResult verify_capture(const Context& context, const ReplayRequest& request) {
  const Capture recorded = capture::open_capture(request.capture);
  if (!request.trust) {
    throw InputError(fmt::format(
        "{} holds the program's kernels, which verify would run; if you trust it, add --trust",
        request.capture.string()));
  }
  const CheckSettings& check = request.check;
  if (check.backends.size() > 1)
    throw InputError("a capture is verified on one --backend at a time");
  Publication publication(request.report, capture::files_of(request.capture));
  const std::string backend = check.backends_or("cuda").front();
  const Reports reports{
      replay(recorded,
             {backend,
              check.options(context, backend, "The capture was not replayed.").open,
              request.hints,
              {.require_identical = check.require_identical, .snapshots = check.pictures},
              request.launch},
             context.monitor("replaying"))};
  return {publication.commit_check(context, reports), reports};
}

Result describe_capture(const Path& folder, std::optional<Index> launch) {
  const Capture run = capture::open_capture(folder);
  return {.text = launch ? launch_text(run.launch(*launch)) : steps_text(run)};
}

}  // namespace lockstep::api
