#include "core/execute/execution.hpp"

#include <fmt/format.h>

#include "core/execute/workspace.hpp"

namespace lockstep::io {
namespace {

Delivery run_in_memory(const Order& order, Backend& worker, Outputs& outputs,
                       const Observer& observer,
                       const std::function<void(const StageRun&)>& on_stage) {
  Delivery delivery;
  const auto keep = [&](const StageRun& stage) { on_stage(delivery.stages.emplace_back(stage)); };
  const std::vector<Array> results = run_plan(order.plan, worker, observer, keep, order.inspect);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Path& file = order.files[i];
    outputs.write(file, results[i],
                  observer.begin(order.plan.steps.size() - 1, "writing " + file.string()),
                  order.extras);
    delivery.results.push_back(results[i].spec());
  }
  return delivery;
}

/// Less what the job takes beside its slabs, as far as the programs' own allowance does not cover
/// it.
stream::Budget budget_for(const Order& order, const stream::Job& job, stream::Budget budget) {
  constexpr Index allowance = 150'000'000;
  const Index beyond = overhead_of(job, order.inspect != nullptr) - allowance;
  if (beyond <= 0 || (!order.strict && beyond >= budget.host / 2)) return budget;
  if (beyond >= budget.host) {
    throw OutOfMemory(fmt::format(
        "{} needs about {} of host memory, and a worker has {}; --memory allows more",
        overhead_of(job, false) > allowance ? "unpacking an input's chunks or images"
                                            : "checking a part of the largest stage",
        format_bytes(static_cast<double>(beyond)), format_bytes(static_cast<double>(budget.host))));
  }
  budget.host -= beyond;
  return budget;
}

bool prefers_slabs(const Order& order, const stream::Job& job, const stream::Budget& budget) {
  for (std::size_t i = 0; i < order.files.size(); ++i) {
    if (!grows_in_place(order.files[i], job.plan.specs.at(job.plan.targets[i]))) return false;
  }
  std::error_code unknown;
  const Path folder = order.files.empty() ? std::filesystem::temp_directory_path(unknown)
                                          : unfinished_folder(order.files[0]).parent_path();
  const auto room = std::filesystem::space(folder, unknown).available;
  return !unknown && gains_from_slabs(job, budget, static_cast<Index>(room));
}

}  // namespace

Delivery execute(const Order& order, const stream::WorkerPool& pool, Outputs& outputs,
                 const Observer& observer, const std::function<void(const StageRun&)>& on_stage) {
  for (const auto& worker : pool.workers) order.plan.check_backend(worker->info());
  Backend& first = *pool.workers.front();
  const stream::Job job(order.plan, pool.info().precision);
  const stream::MemoryEstimate need = estimate_memory(job, whole_route(job));
  const stream::Budget budget = budget_for(order, job, pool.budget);
  const bool alone = budget.workers == 1;
  const bool begun = order.resume && std::filesystem::exists(unfinished_folder(order.files.at(0)));
  if (order.strict) require_formats_fit(order, job, budget);
  bool tried = false;
  if (alone && !begun && budget.holds(need, false) && !prefers_slabs(order, job, budget)) {
    try {
      return run_in_memory(order, first, outputs, observer, on_stage);
    } catch (const OutOfMemory&) {
      // Only trying shows how much of a GPU other programs have left.
      if (budget.on_host || !first.is_alive()) throw;
      tried = true;
    }
  }
  std::vector<stream::Pass> passes;
  try {
    require_formats_fit(order, job, budget);
    passes = schedule(job, budget);
  } catch (const OutOfMemory&) {
    if (order.strict || tried || !alone ||
        !budget.holds({need.moved, 0, need.arrays, need.arrays}, false))
      throw;
    return run_in_memory(order, first, outputs, observer, on_stage);
  }
  Delivery delivery = run_in_slabs(order, passes, pool, budget, outputs, observer);
  for (const StageRun& stage : delivery.stages) on_stage(stage);
  return delivery;
}

}  // namespace lockstep::io
