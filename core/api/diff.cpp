#include "core/api/diff.hpp"

#include <algorithm>

#include "core/api/inputs/open.hpp"
#include "core/api/programs.hpp"
#include "core/api/tap_folder.hpp"
#include "core/verify/baseline/difference.hpp"
#include "core/verify/baseline/file.hpp"

namespace lockstep::api {
namespace {

struct StoredPair {
  std::function<Report(const lockstep::diff::Rules&, const Monitor&)> compare;
  decltype(DiffResult::arrays) arrays;
};

std::optional<lockstep::diff::Pair> side_by_side(const Source* good, const Source* bad) {
  if (!good || !bad) return std::nullopt;
  const std::optional<Source> fitted = with_axes(*bad, good->spec.axes);
  return fitted ? std::optional(lockstep::diff::Pair{*good, *fitted, {}}) : std::nullopt;
}

StoredPair tap_pair(const Names& folders, io::Outputs& outputs) {
  std::vector<lockstep::diff::TapSeries> runs;
  for (const std::string& folder : folders) {
    if (std::error_code absent; std::filesystem::is_regular_file(folder, absent))
      throw InputError(folder +
                       " is a file, and taps are compared only with another folder of taps");
    for (const lockstep::diff::Tap& tap : runs.emplace_back(open_taps(folder)).taps)
      outputs.protect(tap.array.file);
    outputs.protect(Path(folder) / "environment.txt");
  }
  return {[runs](const lockstep::diff::Rules& rules, const Monitor& monitor) {
            return compare_taps(runs[0], runs[1], {runs.begin() + 2, runs.end()}, rules, monitor);
          },
          [runs](const StageReport& tap) {
            const Index occurrence = tap.iteration.value_or(0);
            return side_by_side(runs[0].find(tap.id, occurrence), runs[1].find(tap.id, occurrence));
          }};
}

const Source* recorded_array(const baseline::Unpacked& run, const StageReport& stage) {
  if (run.record.inputs.contains(stage.id)) return &run.record.inputs.at(stage.id);
  const Step* step = find_named(run.plan.steps, stage.id);
  if (!step) return nullptr;
  const std::string key =
      stage.output.empty() ? step->outputs.front() : stage.id + "." + stage.output;
  return run.record.outputs.contains(key) ? &run.record.outputs.at(key) : nullptr;
}

StoredPair baseline_pair(const Path& good, const Path& bad, const CompareOptions& judges) {
  const auto before = std::make_shared<baseline::Unpacked>(io::open_baseline(good));
  const auto now = std::make_shared<baseline::Unpacked>(io::open_baseline(bad));
  return {[=](const lockstep::diff::Rules& rules, const Monitor& monitor) {
            return compare_baselines(*before, *now, rules, CheckBackends(judges).sides, monitor);
          },
          [=](const StageReport& stage) {
            return side_by_side(recorded_array(*before, stage), recorded_array(*now, stage));
          }};
}

/// Protects both sides' files in `outputs`.
StoredPair open_pair(const DiffRequest& request, const CompareOptions& judges,
                     io::Outputs& outputs) {
  const std::string& good = request.good;
  const std::string& bad = request.bad;
  const Names& also_good = request.also_good;
  Names all{good, bad};
  all.insert(all.end(), also_good.begin(), also_good.end());
  if (is_for_taps(good) || is_for_taps(bad)) return tap_pair(all, outputs);
  if (io::is_baseline(good) && io::is_baseline(bad)) {
    if (!also_good.empty())
      throw InputError("--also-good is for taps and arrays; the CPU gives a baseline's limits");
    outputs.protect(good);
    outputs.protect(bad);
    return baseline_pair(good, bad, judges);
  }
  std::vector<Source> arrays;
  for (const std::string& location : all) {
    const auto given = request.in_memory.find(location);
    outputs.protect(arrays.emplace_back(
        given == request.in_memory.end() ? io::open_array(location) : source_of(given->second)));
  }
  const lockstep::diff::Pair pair{arrays[0], arrays[1], {arrays.begin() + 2, arrays.end()}};
  return {[=](const lockstep::diff::Rules& rules, const Monitor& monitor) {
            return compare_arrays({good}, {bad}, pair, rules, monitor);
          },
          [=](const StageReport&) { return side_by_side(&pair.good, &pair.bad); }};
}

}  // namespace

DiffResult diff(const Context& context, const DiffRequest& request) {
  if (capture::is_capture(request.good) || capture::is_capture(request.bad))
    return diff_captures(context, request);
  if (request.rerun || !request.hints.empty())
    throw InputError("--rerun and --buffer are for captures");
  io::Outputs read;
  const StoredPair pair = open_pair(
      request, CheckSettings{.reference = request.reference}.options(context, "cpu"), read);
  Publication publication(request.report, read.protected_files());
  const Report report = pair.compare(request.rules, context.monitor("comparing"));
  for (const StageReport& stage : report.stages) context.warn(stage.label(), stage.warnings);
  return {
      {publication.commit_check(context, {report}), {report}}, pair.arrays, read.protected_files()};
}

}  // namespace lockstep::api
