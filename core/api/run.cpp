#include "core/api/run.hpp"

#include <fmt/format.h>

#include "core/api/inputs/inputs.hpp"
#include "core/execute/run_series.hpp"
#include "core/report/json_documents.hpp"
#include "core/report/run_text.hpp"
#include "core/verify/doctor.hpp"

namespace lockstep::api {

Names workers_named(const Names& backends, const execute::Communicator& ranks,
                    const WorkerOptions& options) {
  Names names;
  for (const std::string& backend : backends) {
    if (backend != every_gpu && (backend != "cuda" || ranks.size_on_host == 1)) {
      names.push_back(backend);
      continue;
    }
    Names gpus = lockstep::doctor::gpu_backends(options);
    if (backend == "cuda") gpus = {gpus[ranks.rank_on_host % gpus.size()]};
    names.insert(names.end(), gpus.begin(), gpus.end());
  }
  return names;
}

namespace {

/// With no backend named, and nothing to check, the CPU stands in for a missing GPU.
execute::WorkerPool start_workers(const Context& context, const Names& backends,
                                  const CheckSettings& settings, bool checked,
                                  const execute::Communicator& ranks) {
  const WorkerOptions options = context.worker_options();
  std::vector<std::shared_ptr<Backend>> workers;
  const Names names = workers_named(backends, ranks, options);
  for (const std::string& name : names) {
    if (checked) {
      if (split(name, ':').front() != split(names.front(), ':').front())
        throw InputError(fmt::format("a check is of one kind of backend, not of {} and {} together",
                                     names.front(), name));
      workers.push_back(settings.options(context, name).open(name));
    } else if (!settings.backends.empty()) {
      workers.push_back(start_worker(name, options));
    } else {
      auto [worker, why_not_cuda] = start_default_worker(options, name);
      tell_why_not_cuda(context, why_not_cuda);
      workers.push_back(std::move(worker));
    }
  }
  return {std::move(workers), context.memory_limit(ranks.size_on_host), ranks};
}

/// Runs a job, which a sampler may watch. `stages` gets each stage as soon as it is complete.
execute::JobResult run_watched(const Context& context, execute::JobRequest job,
                               const execute::WorkerPool& pool, Sampler* sampler,
                               io::Outputs& outputs, std::vector<StageRun>& stages) {
  job.start_cpu = std::bind_front(start_worker, "cpu", context.worker_options());
  if (sampler) job.inspect = std::bind_front(&Sampler::inspect, sampler);
  Observer observer = context.observer(job.plan);
  if (!pool.ranks.leads()) observer.on_activity = {};
  const auto on_stage = [&](const StageRun& stage) {
    if (std::ranges::count(stages, stage.id, &StageRun::id) == 0)
      context.warn(stage.id, stage.warnings);
    stages.push_back(stage);
  };
  return job.plan.series ? run_series(job, *job.plan.series, pool, outputs, observer, on_stage)
                         : run_job(job, pool, outputs, observer, on_stage);
}

/// `start` is called once the outputs are known to be writable.
RunResult run_with(const Context& context, const RunRequest& request,
                   const execute::Communicator& ranks,
                   const std::function<execute::WorkerPool()>& start) {
  const auto& [pipeline, plan] = request.subject;
  const std::vector<Path>& files = request.files;
  Publication publication(ranks.leads() ? request.report : ReportFiles(),
                          files_read(pipeline, plan.sources));
  std::vector<ArraySpec> written;
  for (std::size_t i = 0; ranks.leads() && i < files.size(); ++i) {
    const ArraySpec spec = request.storage.spec_for(plan.specs.at(plan.targets.at(i)));
    written.push_back(plan.series ? execute::series_spec(*plan.series, spec) : spec);
    publication.outputs.reserve_array(files[i], written[i]);
  }
  const CheckSettings settings{request.backends};
  execute::WorkerPool pool = start();
  // Integers are written once all values are known. Until then, results wait beside their files.
  const bool converted = request.storage.bits > 0 && !files.empty();
  if (converted) pool.limit.scratch = io::target_of(files.front()).parent_path();
  for (std::size_t i = 0; converted && pool.limit.strict && i < written.size(); ++i)
    execute::require_format_fits(files[i], written[i], pool.budget.host);
  const BackendInfo& backend = pool.info();
  std::optional<Sampler> sampler;
  if (request.check)
    sampler.emplace(plan, settings.options(context, backend.name), *request.check, backend);
  std::vector<StageRun> completed;
  const io::Extras extras{.pipeline = pipeline_text(pipeline),
                          .environment = backend.environment,
                          .room = pool.budget.host};
  const execute::JobResult job =
      run_watched(context, {plan, converted ? std::vector<Path>() : files, extras, request.resume},
                  pool, sampler ? &*sampler : nullptr, publication.outputs, completed);
  if (!ranks.leads()) return {};
  std::string text = run_text(backend, job.stages) + volumes_text(job.volumes);
  if (!job.passes.empty())
    text += fmt::format("\nIn slabs, by {}:\n  {}\n", counted(pool.budget.workers, "worker"),
                        join(job.passes, "\n  "));
  for (std::size_t i = 0; i < files.size(); ++i) {
    const ArraySpec result = converted ? write_stored(context, publication.outputs, files[i],
                                                      job.results[i], request.storage, extras)
                                       : job.results[i].spec;
    text += fmt::format("\n{}: {}\n{}", files[i].string(), describe(result),
                        format_table(describe_attributes(result), "  "));
  }
  std::optional<Report> check;
  if (sampler)
    text +=
        "\n" + report_text(check.emplace(sampler->report(job.stages, job.resumed, job.streamed)));
  const Result result =
      publication.commit(context, {check ? check->exit_status() : ExitStatus::done, text,
                                   run_json(backend, job.stages, job.passes, check, job.volumes)});
  std::vector<Array> arrays;
  for (std::size_t i = 0; files.empty() && i < job.results.size(); ++i)
    arrays.push_back(job.results[i].read({context.stop}));
  job.clear_up();
  return {result, backend, job.stages, check, arrays};
}

}  // namespace

void tell_why_not_cuda(const Context& context, const std::string& reason) {
  if (!reason.empty()) context.print("notice: using cpu, because " + reason + "\n");
}

PlannedPipeline plan_run(const Pipeline& pipeline, const std::vector<Wire>& targets) {
  std::optional<io::InputSeries> inputs;
  Plan plan = make_plan(
      pipeline, [&](const Pipeline& own) { return io::open_inputs_or_series(own, &inputs); },
      targets);
  if (inputs) {
    const auto plan_at = [pipeline, targets, at = inputs->at](Index t) {
      return make_plan(pipeline, [&](const Pipeline&) { return at(t); }, targets);
    };
    plan.series = {inputs->times, plan_at, inputs->shares_angles};
  }
  return {pipeline, plan};
}

RunResult run(const Context& context, const RunRequest& request,
              const execute::Communicator& ranks) {
  return run_with(context, request, ranks, [&] {
    const CheckSettings settings{request.backends};
    return start_workers(context, settings.backends_or("cuda"), settings, request.check.has_value(),
                         ranks);
  });
}

RunResult run_on_workers(const Context& context, const RunRequest& request,
                         const execute::WorkerPool& pool) {
  return run_with(context, request, pool.ranks, [&] { return pool; });
}

Report compare_sample(const Context& context, const Plan& plan, const CheckSettings& check,
                      const SampleDesign& sample, const std::string& backend) {
  const execute::Communicator alone;
  const execute::WorkerPool pool = start_workers(context, {backend}, check, true, alone);
  Sampler sampler(plan, check.options(context, pool.info().name), sample, pool.info());
  std::vector<StageRun> completed;
  Names streamed;
  try {
    io::Outputs none;
    streamed = run_watched(context, {plan}, pool, &sampler, none, completed).streamed;
  } catch (const StageFailure& failure) {
    if (failure.stage().empty()) throw;
    sampler.note_failure(failure);
  }
  return sampler.report(completed, {}, streamed);
}

}  // namespace lockstep::api
