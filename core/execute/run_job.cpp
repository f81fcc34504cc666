#include "core/execute/run_job.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/execute/workspace.hpp"

namespace lockstep::execute {
namespace {

JobResult run_in_memory(const JobRequest& request, Backend& worker, io::Outputs& outputs,
                        const Observer& observer,
                        const std::function<void(const StageRun&)>& on_stage) {
  JobResult result;
  const auto keep = [&](const StageRun& stage) { on_stage(result.stages.emplace_back(stage)); };
  const std::vector<Array> results =
      run_plan(request.plan, worker, observer, keep, request.inspect);
  for (const Array& array : results) result.results.push_back(source_of(array));
  for (std::size_t i = 0; i < request.files.size(); ++i) {
    const Path& file = request.files[i];
    outputs.write(file, results[i],
                  observer.begin(request.plan.steps.size() - 1, "writing " + file.string()),
                  request.extras);
  }
  return result;
}

void require_formats_fit(const JobRequest& request, const Job& job, const Budget& budget) {
  for (std::size_t i = 0; i < request.files.size(); ++i)
    require_format_fits(request.files[i], job.plan.specs.at(job.plan.targets[i]), budget.host);
}

bool prefers_slabs(const JobRequest& request, const Job& job, const Budget& budget) {
  for (std::size_t i = 0; i < request.files.size(); ++i) {
    if (!io::grows_in_place(request.files[i], job.plan.specs.at(job.plan.targets[i]))) return false;
  }
  std::error_code unknown;
  const Path folder = request.files.empty() ? std::filesystem::temp_directory_path(unknown)
                                            : unfinished_folder(request.files[0]).parent_path();
  const auto room = std::filesystem::space(folder, unknown).available;
  return !unknown && gains_from_slabs(job, budget, static_cast<Index>(room));
}

/// A check redoes a stage that cannot be split whole. If it lacks the room for that, surveys may
/// let it redo parts.
Budget budget_for(const JobRequest& request, const WorkerPool& pool, const Job& job) {
  const bool checked = request.inspect != nullptr;
  try {
    return less_overhead(pool.budget, job, checked, pool.limit.strict);
  } catch (const OutOfMemory&) {
    Job surveyed = job;
    for (const Step& step : job.plan.steps) {
      if (const auto survey = job.derive(step).survey) surveyed.settle(step, survey->assumed);
    }
    Budget budget = less_overhead(pool.budget, surveyed, checked, pool.limit.strict);
    budget.checks_slabs = true;
    return budget;
  }
}

/// A solver's estimate on a GPU can be twice what it takes, and streaming it is slower.
bool may_fit_anyway(const WorkerPool& pool, const Budget& budget, MemoryEstimate need,
                    const std::vector<Pass>& passes) {
  need.working /= 2;
  return !budget.on_host && !pool.limit.device && budget.holds(need, false) &&
         std::ranges::count(passes, Pass::Input::streamed, &Pass::input) > 0;
}

}  // namespace

JobResult run_job(const JobRequest& request, const WorkerPool& pool, io::Outputs& outputs,
                  const Observer& observer, const std::function<void(const StageRun&)>& on_stage) {
  for (const auto& worker : pool.workers) request.plan.check_backend(worker->info());
  Backend& first = *pool.workers.front();
  const Job job(request.plan, pool.info().precision);
  const MemoryEstimate need = estimate_memory(job, whole_slab_plan(job));
  Budget budget = budget_for(request, pool, job);
  const bool alone = budget.workers == 1;
  const bool begun =
      request.resume && std::filesystem::exists(unfinished_folder(request.files.at(0)));
  if (pool.limit.strict) require_formats_fit(request, job, budget);
  const auto try_in_memory = [&]() -> std::optional<JobResult> {
    if (!alone || begun || budget.checks_slabs || budget.crowded) return std::nullopt;
    try {
      return run_in_memory(request, first, outputs, observer, on_stage);
    } catch (const OutOfMemory&) {
      // Only trying shows how much of a GPU other programs have left.
      if (budget.on_host || !first.is_alive()) throw;
      budget.crowded = true;
      return std::nullopt;
    }
  };
  if (alone && budget.holds(need, false) && !prefers_slabs(request, job, budget)) {
    if (auto result = try_in_memory()) return *result;
  }
  std::vector<Pass> passes;
  try {
    require_formats_fit(request, job, budget);
    passes = schedule(job, budget);
  } catch (const OutOfMemory&) {
    if (pool.limit.strict || pool.limit.device || budget.crowded || !alone ||
        !budget.holds({need.moved, 0, need.arrays, need.arrays}, false))
      throw;
    return run_in_memory(request, first, outputs, observer, on_stage);
  }
  if (may_fit_anyway(pool, budget, need, passes)) {
    if (auto result = try_in_memory()) return *result;
  }
  JobResult result = run_in_slabs(request, passes, pool, budget, outputs, observer);
  for (const StageRun& stage : result.stages) on_stage(stage);
  return result;
}

}  // namespace lockstep::execute
