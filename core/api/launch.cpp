#include "core/api/launch.hpp"

#include <fmt/format.h>

#include "core/api/new_folder.hpp"
#include "core/io/format.hpp"
#include "core/verify/capture/alignment.hpp"
#include "core/verify/capture/sites.hpp"
#include "core/verify/capture/stage.hpp"
#include "core/verify/capture/watch.hpp"
#include "core/verify/capture/words.hpp"

namespace lockstep::api {
namespace {

using capture::Addresses;
using capture::Capture;
using capture::Flow;
using capture::Use;

/// A launch that can run without its program.
const capture::Step& replayable_launch(const Capture& run, std::optional<Index> number) {
  if (!number)
    throw InputError(
        fmt::format("{0} is a capture, so give --launch N; lockstep info {0} lists its steps",
                    run.folder.string()));
  const capture::Step& step = run.launch(*number);
  const std::string obstacle = obstacle_to_replay(step);
  if (obstacle == "not kept") {
    throw Unavailable(fmt::format("the buffers of {} were not kept; capture them with\n  {}",
                                  mention(step), recapture_command(run, {{*number, *number}})));
  }
  if (!obstacle.empty())
    throw Unavailable(fmt::format("{} cannot run without its program: it is among the launches {}",
                                  mention(step), capture::reason_words(obstacle)));
  return step;
}

/// What the good run left in some of a buffer of the bad one.
struct Expected {
  const Use* use;
  Addresses place;
  std::string values;
};

/// For each buffer of a launch, what the good run wrote in its place. That may have been another
/// launch, which the next step to read the buffer tells.
std::map<const Use*, capture::Write> writes_in(const Flow& flow, const Flow& own,
                                               const capture::Step& step) {
  const auto pairs = align(flow, own);
  std::map<const Use*, capture::Write> writes;
  if (pairs.contains(&step)) {
    for (const auto& [use, other] : match_buffers(*pairs.at(&step), step))
      writes[use] = {pairs.at(&step), other};
  }

  for (const Use& use : step.uses) {
    if (writes.contains(&use) || own.readers(use).empty() ||
        !pairs.contains(own.readers(use).front()))
      continue;
    const capture::Step& reader = *own.readers(use).front();
    for (const auto& [read, other] : match_buffers(*pairs.at(&reader), reader)) {
      if (read->anchor == use.anchor && flow.sources(*other).size() == 1)
        writes[&use] = flow.sources(*other).front();
    }
  }
  return writes;
}

/// Scratch of no known type may differ in any way, so it is no reference.
std::vector<Expected> results_in(const Capture& good, const Flow& bad, const capture::Step& step) {
  const Flow flow(good);
  std::vector<Expected> results;
  for (const auto& [use, write] : writes_in(flow, bad, step)) {
    const capture::Step& counterpart = *write.step;
    const Use* other = write.use;
    const Addresses place = other->extent.shifted(use->anchor - other->anchor);
    if (other->extent.empty() || !use->symbol.empty() || !use->range.covers(place)) continue;
    if (!other->has_values()) {
      throw Unavailable(
          fmt::format("the results of the good run's {} were not kept; capture them with\n  "
                      "{}\nand give that capture as --good",
                      mention(counterpart),
                      recapture_command(good, {{counterpart.number, counterpart.number}})));
    }
    // A value that was already in place lies outside the extent, so all of the buffer is better.
    const auto whole =
        use->range == use->allocation && other->range.size() == use->range.size() &&
                use->anchor - use->range.begin == other->anchor - other->range.begin &&
                2 * other->extent.size() >= other->range.size()
            ? flow.after(counterpart, *other, other->range)
            : std::nullopt;
    const std::string values = whole.value_or(other->values());
    if (!use->type.empty() || !flow.readers(*other).empty() ||
        capture::is_float(capture::guess_type(values, "")))
      results.push_back({use, whole ? use->range : place, values});
  }
  return results;
}

struct Extracted {
  std::string backend;  ///< The backend that compiles the code as the program had it compiled.
  Names notes;
};

Extracted write_stage(const CapturedLaunch& launch, const Path& folder, const Monitor& monitor) {
  const Capture run = capture::open_capture(launch.capture);
  const capture::Step& step = replayable_launch(run, launch.number);
  require_used(launch.hints, run);
  const Flow flow(run);
  const std::vector<Expected> results =
      launch.good.empty() ? std::vector<Expected>()
                          : results_in(capture::open_capture(launch.good), flow, step);
  std::vector<Index> written;
  written.reserve(results.size());
  for (const Expected& result : results) written.push_back(result.use->block);
  if (std::ranges::none_of(
          step.uses, [&](const Use& use) { return step.writes(use) && use.symbol.empty(); })) {
    for (const Use& use : step.uses) written.push_back(use.block);
  }
  const capture::LaunchStage stage = stage_of(flow, step, launch.hints, written);
  const auto save = [&](const std::string& name, const Array& array) {
    io::format_for(name + ".npy")->write(folder / (name + ".npy"), array, {}, monitor);
  };
  for (const auto& [name, array] : stage.inputs) save(name, array);
  Names expected;
  for (const Buffer& buffer : results.empty() ? std::vector<Buffer>() : stage.program.buffers) {
    if (!buffer.is_result()) continue;
    const Use& use = *std::ranges::find_if(step.uses, [&](const Use& one) {
      return stage.buffers.contains(one.block) && stage.buffers.at(one.block) == buffer.name;
    });
    std::string bytes = flow.after(step, use, use.allocation)
                            .value_or(flow.before(step, use, use.allocation).value_or(""));
    for (const auto& [of, place, values] : results) {
      if (of->block == use.block)
        bytes.replace(place.begin - use.allocation.begin, values.size(), values);
    }
    save("expected_" + expected.emplace_back(buffer.name),
         capture::array_of(bytes, {name_of(buffer.spec.dtype), buffer.spec.shape()}));
  }
  write_file(folder / stage.program.code.file, stage.program.code.content);
  write_file(folder / "pipeline.toml", pipeline_text(step, stage, expected));

  const std::string site = site_of(step);
  Extracted made{step.kernel->jit ? "cuda-jit" : "cuda",
                 {fmt::format("launch_{} is {}{}.", step.number,
                              capture::stable_name(step.kernel->name).substr(0, 300),
                              site.empty() ? "" : ", launched at " + site)}};
  if (!expected.empty()) {
    made.notes.push_back(
        fmt::format("Its reference is what the same launch wrote in {}.", launch.good.string()));
  } else {
    made.notes.emplace_back(
        launch.good.empty() ? "It has no reference; --good CAPTURE takes one from a known-good run."
                            : "It has no reference, since no launch of the good run matches it.");
  }
  return made;
}

}  // namespace

Result extract(const Context& context, const CapturedLaunch& launch, const Path& folder) {
  NewFolder made(folder, "the pipeline");
  const Extracted stage = write_stage(launch, made.path(), context.monitor("writing"));
  made.commit();
  return {.text = fmt::format("{}\nlockstep compare {}{}\n", join(stage.notes, "\n"),
                              shell_word(folder / "pipeline.toml"),
                              stage.backend == "cuda" ? "" : " --backend " + stage.backend)};
}

DiagnoseResult diagnose_launch(const Context& context, CapturedLaunch launch,
                               DiagnoseRequest request) {
  const Path remembered = launch.capture / capture::compared_with;
  if (launch.good.empty() && std::filesystem::exists(remembered) &&
      capture::is_capture(read_file(remembered)))
    launch.good = read_file(remembered);
  // A report must not replace one of the capture's files.
  std::ignore = Publication(request.report, capture::files_of(launch.capture));
  const TemporaryFolder folder(context.scratch);
  const Extracted stage = write_stage(launch, folder.path(), context.monitor("reading the launch"));
  request.subject = plan_pipeline(read_pipeline(folder.path() / "pipeline.toml"));
  if (request.check.backends.empty()) request.check.backends = {stage.backend};
  request.notes = stage.notes;
  return diagnose(context, request);
}

}  // namespace lockstep::api
