#include "core/verify/capture/replay.hpp"

#include <algorithm>
#include <set>

#include "core/backend/user/code.hpp"
#include "core/backend/worker/client.hpp"
#include "core/base/error.hpp"
#include "core/verify/capture/sites.hpp"
#include "core/verify/capture/stage.hpp"
#include "core/verify/capture/words.hpp"

namespace lockstep::capture {
namespace {

std::string bytes_in(const Array& array, const Addresses& part) {
  return {reinterpret_cast<const char*>(array.memory().bytes().data()) + part.begin,
          static_cast<std::size_t>(part.size())};
}

/// The backend whose driver compiles PTX, for the same GPU.
std::string jit_twin(const std::string& backend) {
  const auto gpu = gpu_named(backend);
  return gpu ? name_of(Gpu{gpu->ordinal, true}) : backend;
}

class Replayer {
 public:
  Replayer(const Capture& capture, const ReplayOptions& options)
      : flow_(capture),
        options_(options),
        native_(options.backend, options.open),
        jit_(jit_twin(options.backend), options.open) {
    if (!native_.runs_kernels())
      throw InputError("a capture holds GPU code, which " + options.backend + " cannot run");
  }

  [[nodiscard]] const BackendInfo& info() { return native_.info(); }

  /// Gives nothing if this GPU cannot run the kernel's code.
  std::optional<StageReport> replay(const Step& step, const Monitor& monitor) {
    std::vector<Index> all;
    all.reserve(step.uses.size());
    for (const Use& use : step.uses) all.push_back(use.block);
    LaunchStage stage = stage_of(flow_, step, options_.hints, all);
    StageReport line = report_on(step);
    try {
      const std::optional<Arrays> first = run(step, stage, monitor);
      if (!first) return std::nullopt;
      for (const Use& use : step.uses) {
        if (stage.buffers.contains(use.block)) judge(step, use, stage, *first, line, monitor);
      }
    } catch (const StageFailure& error) {
      line.judgement = {.verdict = Verdict::failed, .basis = "none", .reason = error.what()};
    }
    line.counterpart = "the capture";
    line.coverage = 1;
    if (is_divergence(line.judgement.verdict) && line.launch)
      line.launch->stack = stack_lines(step);
    return line;
  }

 private:
  /// Runs machine code if the GPU has some and the program ran some, as the driver would.
  std::optional<Arrays> run(const Step& step, const LaunchStage& stage, const Monitor& monitor) {
    Call call{.kind = "kernel"};
    Program& program = call.program.emplace(stage.program);
    Names results;
    for (const Buffer& buffer : stage.program.buffers) {
      if (!buffer.is_result()) continue;
      call.outputs.push_back(buffer.spec);
      results.push_back(buffer.name);
    }
    call.region = {Shape(stage.inputs.at("input").spec().rank()), stage.inputs.at("input").spec()};
    const Stored code = step.kernel->code.value_or(Stored{});
    for (Side* side : {&native_, &jit_}) {
      const bool was_jit =
          side == &native_ && step.kernel->jit && stage.program.code.form == Code::Form::ptx;
      if (was_jit || refused_.contains({side, code.file, code.offset})) continue;
      // A library's fatbin has tens of megabytes, most of them for other GPUs.
      if (stage.program.code.form == Code::Form::fatbin) {
        const Environment& facts = side->info().environment;
        const int architecture =
            facts.contains("architecture") ? std::atoi(facts.at("architecture").c_str() + 3) : 0;
        const bool jit = (facts.contains("backend") ? facts.at("backend") : side->info().name)
                             .starts_with("cuda-jit");
        program.code.content = user::fatbin_part(stage.program.code.content, jit, architecture);
        if (program.code.content.empty()) continue;
      }
      try {
        const HostResult result = side->run(call, stage.inputs, monitor.quiet());
        Arrays outputs;
        for (std::size_t i = 0; i < results.size(); ++i)
          outputs.emplace(results[i], result.outputs.at(i));
        return outputs;
      } catch (const Unavailable&) {
        refused_.insert({side, code.file, code.offset});
      }
    }
    return std::nullopt;
  }

  void judge(const Step& step, const Use& use, const LaunchStage& stage, const Arrays& outputs,
             StageReport& line, const Monitor& monitor) {
    const std::string& name = stage.buffers.at(use.block);
    const Addresses part = use.range.shifted(-use.allocation.begin);
    std::string before = flow_.before(step, use, use.range).value_or("");
    std::string expected = flow_.after(step, use, use.range).value_or("");
    std::string actual = bytes_in(outputs.at(name), part);
    if (expected == actual) return;
    // In a pool, the arrays that follow are no part of it.
    const auto changed = [&](Index at) {
      return expected[at] != before[at] || actual[at] != before[at];
    };
    Index end = part.size();
    while (end > 0 && !changed(end - 1)) --end;
    if (2 * end < part.size()) {
      for (std::string* bytes : {&expected, &actual})
        bytes->resize(std::min(part.size(), (end + 15) / 16 * 16));
    }
    Layout recorded = layout_of(step, use, options_.hints);
    Layout now = recorded;
    const bool typed = !use.type.empty();
    // A sum's error grows with its inputs, and what follows from rounding in the same launch is
    // unknown.
    diff::History history;
    for (const Use& other : step.uses)
      history.largest = std::max(history.largest, other.range.size() / 4);
    StageReport found =
        judge_bytes(expected, actual, recorded, now, options_.rules, history, monitor);
    const bool doubtful =
        found.judgement.verdict > Verdict::rounding && !typed && !options_.rules.require_identical;
    if (doubtful && flow_.readers(use).empty() && !is_float(now.type)) {
      found.judgement = {
          Verdict::rounding, "later steps",
          buffer_words(use.label) + " differs, but is scratch that no later step reads"};
    } else if (doubtful && varies(step, stage, name, outputs, monitor)) {
      found.judgement = {
          Verdict::inconclusive, "none",
          buffer_words(use.label) +
              " varies from run to run, as scratch may; lockstep check follows such values"};
    }
    if (found.judgement.verdict <= line.judgement.verdict) return;
    std::tie(line.judgement, line.spec, line.snapshot) =
        std::tie(found.judgement, found.spec, found.snapshot);
    line.output = buffer_words(use.label);
  }

  bool varies(const Step& step, const LaunchStage& stage, const std::string& name,
              const Arrays& first, const Monitor& monitor) {
    for (int again = 0; again < 3; ++again) {
      if (!same_bits(run(step, stage, monitor).value_or(first).at(name), first.at(name)))
        return true;
    }
    return false;
  }

  Flow flow_;
  const ReplayOptions& options_;
  Side native_;
  Side jit_;
  std::set<std::tuple<const Side*, Path, Index>> refused_;
};

}  // namespace

Report replay(const Capture& capture, const ReplayOptions& options, const Monitor& monitor) {
  require_used(options.hints, capture);
  if (options.launch) std::ignore = capture.launch(*options.launch);
  Replayer replayer(capture, options);
  Report report{.backend = replayer.info(),
                .reference = capture.origin(),
                .wording = {"now", "capture", "launch"}};
  LaunchCounts counts;
  for (const Step& step : capture.steps) {
    if (!step.is_launch() || options.launch.value_or(step.number) != step.number) continue;
    ++counts.all;
    std::string obstacle = obstacle_to_replay(step);
    if (obstacle.empty() && !step.unjudged.empty()) obstacle = step.unjudged;
    if (obstacle.empty() && !std::ranges::all_of(step.uses, &Use::has_values))
      obstacle = "not kept";
    if (!step.failure.empty() || step.hung) obstacle = "failed";
    const Monitor part = monitor.part(static_cast<double>(&step - capture.steps.data()),
                                      static_cast<double>(capture.steps.size()));
    part.report(0);
    if (auto line = obstacle.empty() ? replayer.replay(step, part) : std::nullopt) {
      report.stages.push_back(std::move(*line));
    } else {
      ++counts.unjudged[obstacle.empty() ? "no code" : obstacle];
    }
  }
  if (counts.judged() == 0) report.stages.push_back(report_on_end("no launch could be replayed"));
  report.launches = counts;
  report.notes = coverage_notes(counts, "replayed");
  std::ranges::move(ending_notes(capture, "The program"), std::back_inserter(report.notes));
  return report;
}

}  // namespace lockstep::capture
