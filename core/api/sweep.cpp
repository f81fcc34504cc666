#include "core/api/sweep.hpp"

#include <fmt/format.h>

#include "core/api/inputs/inputs.hpp"
#include "core/api/run.hpp"
#include "core/report/json_documents.hpp"
#include "core/report/run_text.hpp"

namespace lockstep::api {
namespace {

/// The rest of the memory is the explorer's cache.
execute::MemoryLimit limit_beside(const Context& context, const execute::Cache& cache) {
  execute::MemoryLimit limit = context.memory_limit();
  limit.bytes -= std::min(cache.limit(), limit.bytes / 2);
  return limit;
}

}  // namespace

Result sweep(const Context& context, const SweepRequest& request) {
  const auto& [pipeline, values, slices, named, output, report] = request;
  const Plan plan = plan_pipeline(values.with_value(pipeline, 0), {Wire{}}).plan;
  const std::string& key = plan.targets.front();
  execute::Explorer explorer(io::open_inputs,
                             context.memory ? *context.memory / 4 : execute::usual_memory_limit(),
                             context.worker_options());
  const execute::MemoryLimit limit = limit_beside(context, explorer.cache);
  Publication publication(report, files_read(pipeline, plan.sources));
  const ArraySpec planned = sweep_spec(explorer, pipeline, values, key, slices);
  publication.outputs.reserve_array(output, planned);
  if (limit.strict) execute::require_format_fits(output, planned, limit.bytes);
  explorer.use(named);
  const BackendInfo backend = explorer.backend({context.stop});
  tell_why_not_cuda(context, explorer.why_not_cuda());
  std::vector<StageRun> stages;
  explorer.on_stage = [&](const StageRun& stage, std::size_t /*fingerprint*/, bool /*whole*/) {
    const auto earlier = std::ranges::find(stages, stage.id, &StageRun::id);
    if (earlier == stages.end() || earlier->warnings != stage.warnings)
      context.warn(stage.id, stage.warnings);
    (earlier == stages.end() ? stages.emplace_back() : *earlier) = stage;
  };
  const Source stack =
      run_sweep(explorer, limit, pipeline, values, key, slices, context.monitor("sweeping"));
  publication.outputs.write(output, stack, context.monitor("writing " + output.string()),
                            {.pipeline = values.comment() + pipeline_text(pipeline),
                             .environment = backend.environment,
                             .room = limit.bytes});
  std::vector<Names> rows;
  for (const std::string& value : values.values)
    rows.push_back({std::to_string(rows.size()),
                    fmt::format("{}.{} = {}", values.stage, values.parameter, value)});
  return publication.commit(
      context, {.text = fmt::format("{}\n{}: {}\n{}", run_text(backend, stages), output.string(),
                                    describe(stack.spec), format_table(rows, "  ")),
                .json = sweep_json(backend, stages, values)});
}

}  // namespace lockstep::api
