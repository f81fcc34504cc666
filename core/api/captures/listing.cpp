#include "core/api/captures/listing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/api/captures/buffers.hpp"
#include "core/api/recognise.hpp"
#include "core/pipeline/user/buffers.hpp"
#include "core/verify/capture/difference.hpp"
#include "core/verify/capture/findings.hpp"
#include "core/verify/capture/sites.hpp"
#include "core/verify/capture/words.hpp"

namespace lockstep::api {
namespace {

std::string without_options(std::string text) {
  for (const auto& [option, words] : {std::pair(" (--all checks every launch)", ""),
                                      {"raise --timeout", "allow a launch more time"}}) {
    if (const std::size_t at = text.find(option); at != std::string::npos)
      text.replace(at, std::string_view(option).size(), words);
  }
  return text;
}

/// What a step did, where there is no verdict to tell of.
std::string deed_of(const capture::Step& step) {
  if (!step.is_launch())
    return fmt::format("It {} {}.", step.kind == capture::Step::Kind::fill ? "set" : "copied",
                       counted(step.bytes, "byte"));
  const auto sizes = [&](int from) {
    std::span all = std::span(step.shape).subspan(from, 3);
    while (all.size() > 1 && all.back() == 1) all = all.first(all.size() - 1);
    return fmt::format("{}", fmt::join(all, " × "));
  };
  return fmt::format("It ran on a grid of {}, with blocks of {}.", sizes(0), sizes(3));
}

std::string why_unjudged(const capture::Step& step, const capture::StepResult* result) {
  std::string reason = step.unjudged;
  if (reason.empty() && result)
    reason = result->counterpart ? result->counterpart->unjudged : "unmatched";
  if (reason.empty() && !step.failure.empty()) reason = "failed";
  return reason;
}

/// Adds a step with its verdict, if it has one.
void add_step(CaptureListing& listing, const std::shared_ptr<const BufferSource>& source,
              const capture::Step& step, std::optional<StageReport> verdict,
              const capture::StepResult* result) {
  const bool lone = !listing.report;
  ListedStep listed{.step = &step};
  StageReport line = verdict ? std::move(*verdict) : capture::report_on(step);
  listed.judged = verdict || (lone && note_failure(step, line));
  Names sentences;
  if (listed.judged) {
    const Judgement& judgement = line.judgement;
    const bool scratch = judgement.verdict == Verdict::rounding && judgement.basis == "later steps";
    listed.status = scratch ? "scratch" : name_of(judgement.verdict);
    sentences.push_back(explain(line));
  } else {
    line.judgement = {.basis = "none"};
    const std::string reason = why_unjudged(step, result);
    sentences.push_back(deed_of(step));
    if (!reason.empty()) {
      listed.status = lone ? "not captured" : "not judged";
      sentences.push_back(as_sentence(listed.status + ": " + capture::reason_words(reason)));
    }
  }
  const bool tells_site = listed.judged && line.judgement.verdict > Verdict::rounding;
  if (!tells_site && line.launch && !line.launch->site.empty())
    sentences.push_back(fmt::format("It comes from {}.", line.launch->site));

  list_buffers(source, result && result->was_compared() ? result : nullptr, listed);
  if (listed.buffers.empty() && !listing.captures.run->settings.check && step.unjudged.empty())
    sentences.emplace_back("None of its values were kept.");
  for (const ListedBuffer& buffer : listed.buffers) {
    const auto& [owner, label, type, shape] = buffer.hint;
    if (type.empty()) continue;
    const std::string misfit = buffer.misfit(type, shape);
    const std::string what = capture::buffer_words(label);
    sentences.push_back(
        misfit.empty() ? fmt::format("You set {} to {}.", what, type)
                       : fmt::format("What you set for {} does not fit here. {}", what, misfit));
  }
  listed.account = without_options(join(sentences, " "));
  listing.lines.stages.push_back(std::move(line));
  listing.steps.push_back(std::move(listed));
}

void compare_runs(CaptureListing& listing, BufferSource& source, const lockstep::diff::Rules& rules,
                  const Monitor& monitor) {
  capture::Comparison& all =
      source.comparison.emplace(*listing.captures.good, *listing.captures.run);
  judge_steps(all, source.hints, rules, monitor);
  const capture::CaptureDifference found = report_difference(all);
  Names& notes = listing.report.emplace(found.report).notes;
  if (!found.wanted[1].empty()) {
    notes.emplace_back(
        "To judge the steps whose values were not kept, capture both programs again with more "
        "room for buffers.");
  }
}

std::string headline_of(const CaptureListing& listing) {
  const capture::Capture& run = *listing.captures.run;
  if (const StageReport* first = listing.lines.first_divergence()) {
    const capture::Step* step = listing.steps[first - listing.lines.stages.data()].step;
    if (!step) return as_sentence(first->judgement.reason);
    const bool compared = listing.captures.good && first->judgement.verdict != Verdict::failed;
    return fmt::format("First {}: {}", compared ? "divergence" : "defect", mention(*step));
  }
  if (listing.report) {
    const bool sound = run.settings.check && listing.report->verdict() <= Verdict::rounding;
    return sound ? "No defect was found." : headline(*listing.report);
  }
  const Index launches = std::ranges::count_if(run.steps, &capture::Step::is_launch);
  return fmt::format("{} launch{} in {} of {}", launches, launches == 1 ? "" : "es",
                     counted(std::ssize(run.steps), "step"), join(run.command, " "));
}

}  // namespace

OpenCaptures open_captures(const Path& run, const Path& good) {
  const auto open = [](const Path& path) {
    const Path folder = capture_folder(path);
    if (folder.empty())
      throw InputError(path.string() +
                       " is not a capture, and a capture is compared only with another");
    return std::make_shared<const capture::Capture>(capture::open_capture(folder));
  };
  return {open(run), good.empty() ? nullptr : open(good)};
}

CaptureListing list_steps(const Context& context, const OpenCaptures& captures,
                          capture::BufferHints hints, const lockstep::diff::Rules& rules) {
  const capture::Capture& run = *captures.run;
  CaptureListing listing{captures};
  const auto source = std::make_shared<BufferSource>();
  source->captures = captures;
  source->hints = std::move(hints);
  if (captures.good) {
    compare_runs(listing, *source, rules, context.monitor("comparing"));
    listing.files = capture::files_of(captures.good->folder);
  } else {
    source->lone_flow = std::make_unique<capture::Flow>(run);
    if (run.settings.check) listing.report = check_report(run, rules.snapshots);
  }
  std::ranges::copy(capture::files_of(run.folder), std::back_inserter(listing.files));

  const Report whole = listing.report.value_or(
      Report{.backend = run.origin(), .notes = ending_notes(run, "The program")});
  listing.lines = {whole.backend, whole.reference, {}, whole.wording, whole.over_time};
  for (const std::string& note : notes_of({whole})) {
    if (!note.starts_with("For a reproducer")) listing.lines.notes.push_back(without_options(note));
  }
  const Monitor monitor = context.monitor("listing");
  auto next = whole.stages.begin();
  for (std::size_t i = 0; i < run.steps.size(); ++i) {
    monitor.report(static_cast<double>(i) / static_cast<double>(run.steps.size()));
    const capture::Step& step = run.steps[i];
    if (const auto& comparison = source->comparison) {
      const capture::StepResult* result = &comparison->steps[i];
      const bool has_line = next != whole.stages.end() && next->iteration == step.number;
      add_step(listing, source, step, has_line ? std::optional(*next++) : std::nullopt, result);
    } else {
      add_step(listing, source, step, run.settings.check ? check_line(run, step) : std::nullopt,
               nullptr);
    }
  }
  if (!whole.stages.empty() && !whole.stages.back().launch) {
    const StageReport& end = listing.lines.stages.emplace_back(whole.stages.back());
    listing.steps.push_back(
        {nullptr, true, std::string(name_of(end.judgement.verdict)), explain(end)});
  }
  listing.headline = headline_of(listing);
  return listing;
}

std::string step_details(const capture::Step& step) {
  if (step.is_launch()) return without_options(launch_text(step));
  return fmt::format("{}\n\nIt was called from:\n  {}\n", deed_of(step),
                     join(stack_lines(step), "\n  "));
}

Names buffer_types() { return user::number_types(); }

}  // namespace lockstep::api
