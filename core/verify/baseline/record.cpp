#include "core/verify/baseline/record.hpp"

#include <algorithm>
#include <ctime>

#include <fmt/chrono.h>

#include "core/backend/user/code.hpp"
#include "core/stage/solver.hpp"
#include "core/verify/baseline/file.hpp"
#include "core/verify/baseline/phases.hpp"

namespace lockstep::baseline {
namespace {

void pack_plugin(Setting& table, const std::string& name, std::vector<RecordedCode>& code) {
  const Setting* file = table.find("file");
  if (!file || file->as_text("file").starts_with(user::example_prefix)) return;
  const std::string path =
      std::filesystem::absolute(file->folder / file->as_text("file")).lexically_normal();
  const auto known = std::ranges::find(code, path, &RecordedCode::origin);
  table.put("file",
            {.text = known != code.end()
                         ? known->name
                         : code.emplace_back(RecordedCode{name, path, read_file(path)}).name});
}

/// Moves the stages' code into the baseline, and points them at it.
Pipeline pack_code(Pipeline pipeline, const Plan& plan, std::vector<RecordedCode>& packed) {
  for (const Step& step : plan.steps) {
    InputSpecs specs;
    for (const auto& [port, key] : step.inputs) specs[port] = plan.specs.at(key);
    const std::optional<Program> program = step.declaration->derive(specs, step.parameters).program;
    if (!program) continue;
    if (program->callable)
      throw InputError("stage '" + step.name +
                       "' is a function of this program, which a baseline cannot hold; record the "
                       "stages before it, or tap its result");
    Setting& table = find_named(pipeline.stages, step.name)->code;
    if (Setting* reference = find_named(table.members, "reference"))
      pack_plugin(*reference, step.name + ".reference.so", packed);
    const Code& code = program->code;
    if (code.form == Code::Form::plugin) {
      pack_plugin(table, step.name + ".so", packed);
      continue;
    }
    const std::filesystem::path path = std::filesystem::absolute(code.file).lexically_normal();
    packed.push_back({step.name + path.extension().string(), path, code.content});
    table.put("file", {.text = packed.back().name});
    Setting flags{.is_list = true};
    for (const std::string& flag : code.flags) flags.items.push_back({.text = flag});
    if (table.find("flags")) table.put("flags", flags);
  }
  return pipeline;
}

/// Holds each step to its own first run, and writes that down.
class Recorder final : public CheckLoop {
 public:
  Recorder(const Plan& plan, const CompareOptions& options, const Observer& observer, io::Path file,
           const io::Path& hidden)
      : CheckLoop(plan, options, observer), file_(std::move(file)) {
    io::writing(file_, [&] { writer_ = std::make_unique<io::BaselineWriter>(hidden); });
  }

  void finish(Baseline baseline) {
    baseline.backend = report_.backend;
    baseline.on_gpu = sides().tested.runs_kernels();
    baseline.stages = recorded_;
    io::writing(file_, [&] { writer_->finish(baseline); });
  }

  std::vector<StageRun> runs;

 private:
  void keep(const std::string& key, const Source& array, const Monitor& monitor) {
    io::writing(file_, [&] {
      plan_.sources.contains(key) ? writer_->add_input(key, array, monitor)
                                  : writer_->add_output(key, array, monitor);
    });
  }

  void on_input(const std::string& key, std::size_t index) override {
    keep(key, values_.arrays.at(key), observer_.begin(index, "writing " + key, 0, 0));
  }

  StageTrial judge(const Step& step, std::size_t index, const StepPart& /*part*/, StageCase work,
                   const Observer& observer) override {
    StageTrial trial = replay_stage(step, index, std::move(work), {}, sides(), observer);
    values_.store(step, trial.work.slab, trial.tested);
    return trial;
  }

  void conclude(const Step& step, std::size_t index, const SlabCut& cut,
                StageTrial& trial) override {
    const StageReport& stage = trial.report;
    require_sound(stage, values_.arrays.contains(step.outputs.front()));
    for (const std::string& key : step.outputs)
      keep(key, values_.arrays.at(key), observer_.begin(index, "writing its result", 0.8, 1));
    if (step.declaration->solver) {
      record_phases(step, trial.work, iterations_in(trial.tested.back()), sides().tested,
                    observer_.begin(index, "keeping its states"),
                    std::bind_front(&Recorder::keep, this));
    }
    recorded_.push_back({stage.id, stage.kind, stage.seconds, stage.compiler, cut});
    const Source& first = values_.arrays.at(step.outputs.front());
    runs.push_back({stage.id,
                    stage.kind,
                    stage.seconds,
                    stage.warnings,
                    {first.spec},
                    {stage.value ? std::optional(first.read({})) : std::nullopt},
                    stage.compiler});
    if (!stage.repeatable) runs.back().warnings.emplace_back("its last bits vary from run to run");
  }

  void require_sound(const StageReport& stage, bool has_result) const {
    const bool spoilt = is_divergence(stage.judgement.verdict);
    if (!spoilt && has_result) return;
    const std::string message = explain(stage) + "\nNothing was recorded.";
    in_stage(*find_named(plan_.steps, stage.id), sides().tested.name(), [&] {
      if (spoilt) throw StageFailure(message + " lockstep diagnose looks for the cause.");
      throw Unavailable(message);
    });
  }

  io::Path file_;
  std::unique_ptr<io::BaselineWriter> writer_;
  std::vector<RecordedStage> recorded_;
};

}  // namespace

Recording record(const Pipeline& pipeline, const Plan& plan, std::optional<Index> max_size,
                 const CompareOptions& options, const io::Path& file, io::Outputs& outputs,
                 const Observer& observer, const std::function<void(const StageRun&)>& on_stage) {
  Part part{plan};
  if (max_size)
    part = part_within(pipeline, plan, options.open(options.backend)->info().precision, *max_size);
  const io::Path hidden = outputs.begin(file);
  // The code is read before it runs, in case it is rebuilt during a long recording.
  Baseline baseline{
      .created = fmt::format("{:%Y-%m-%d %H:%M} UTC", fmt::gmtime(std::time(nullptr))),
      .coverage = part.coverage,
      .part = part.description};
  baseline.pipeline = pipeline_text(pack_code(pipeline, part.plan, baseline.code));
  Recorder recorder(part.plan, options, observer, file, hidden);
  recorder.run([&](const StageTrial&) { on_stage(recorder.runs.back()); });
  recorder.finish(std::move(baseline));
  std::error_code unknown;
  return {recorder.report().backend, recorder.runs, part,
          static_cast<Index>(std::filesystem::file_size(hidden, unknown))};
}

}  // namespace lockstep::baseline
