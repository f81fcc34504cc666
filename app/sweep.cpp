#include "core/execute/sweep.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "app/publish.hpp"
#include "app/run.hpp"
#include "app/terminal.hpp"
#include "core/api/inputs/inputs.hpp"
#include "core/report/json_documents.hpp"

namespace lockstep {

ExitStatus run_sweep(const Arguments& arguments, const std::stop_token& stop) {
  const Pipeline pipeline = with_overrides(read_pipeline(arguments.subject), arguments.overrides);
  const explore::Sweep sweep = explore::Sweep::parse(arguments.sweep, "--sweep " + arguments.sweep);
  const Plan plan = make_plan(sweep.with_value(pipeline, 0), io::open_inputs, {Wire{}});
  const std::string& key = plan.targets.front();
  explore::Explorer explorer(io::open_inputs, explore::usual_memory_limit(), arguments.timeout);
  io::Outputs outputs(files_read(pipeline, plan.sources));
  outputs.reserve_array(arguments.output,
                        sweep_spec(explorer, pipeline, sweep, key, arguments.slices));
  reserve_reports(arguments, outputs);

  explorer.use(arguments.backend_or(""));
  const BackendInfo backend = explorer.backend({stop});
  tell_why_not_cuda(explorer.why_not_cuda());
  Terminal terminal(stop);
  std::vector<StageRun> stages;
  explorer.on_stage = [&](const StageRun& stage, std::size_t /*print*/, bool /*whole*/) {
    const auto earlier = std::ranges::find(stages, stage.id, &StageRun::id);
    if (earlier == stages.end() || earlier->warnings != stage.warnings)
      terminal.warn(stage.id, stage.warnings);
    (earlier == stages.end() ? stages.emplace_back() : *earlier) = stage;
  };
  const Array stack =
      run_sweep(explorer, pipeline, sweep, key, arguments.slices, terminal.monitor("sweeping"));
  outputs.write(arguments.output, stack, terminal.monitor("writing " + arguments.output),
                {sweep.comment() + pipeline_text(pipeline), backend.environment});
  terminal.clear();
  std::vector<Names> rows;
  for (const std::string& value : sweep.values)
    rows.push_back({std::to_string(rows.size()),
                    fmt::format("{}.{} = {}", sweep.stage, sweep.parameter, value)});
  publish(arguments, outputs,
          fmt::format("{}\n{}: {}\n{}", run_text(backend, stages), arguments.output,
                      describe(stack.spec()), format_table(rows, "  ")),
          sweep_json(backend, stages, sweep), stop);
  return ExitStatus::done;
}

}  // namespace lockstep
