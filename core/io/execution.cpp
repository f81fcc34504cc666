#include "core/io/execution.hpp"

#include "core/io/workspace.hpp"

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

bool prefers_slabs(const Order& order, const stream::Job& job, const stream::Budget& budget) {
  for (std::size_t i = 0; i < order.files.size(); ++i) {
    if (!grows_in_place(order.files[i], job.plan.specs.at(job.plan.targets[i]))) return false;
  }
  std::error_code unknown;
  const Path folder = order.files.empty()
                          ? std::filesystem::temp_directory_path(unknown)
                          : std::filesystem::absolute(target_of(order.files[0])).parent_path();
  const auto room = std::filesystem::space(folder, unknown).available;
  return !unknown && gains_from_slabs(job, budget, static_cast<Index>(room));
}

}  // namespace

Delivery execute(const Order& order, const stream::Crew& crew, Outputs& outputs,
                 const Observer& observer, const std::function<void(const StageRun&)>& on_stage) {
  for (const auto& worker : crew.workers) order.plan.check_backend(worker->info());
  Backend& first = *crew.workers.front();
  const stream::Job job(order.plan, crew.info().precision);
  const stream::Need need = need_of(job, whole_route(job));
  const bool alone = crew.budget.workers == 1;
  const bool begun = order.resume && std::filesystem::exists(unfinished_folder(order.files.at(0)));
  if (order.strict) require_formats_fit(order, job, crew.budget);
  bool tried = false;
  if (alone && !begun && crew.budget.holds(need, false) &&
      !prefers_slabs(order, job, crew.budget)) {
    try {
      return run_in_memory(order, first, outputs, observer, on_stage);
    } catch (const OutOfMemory&) {
      // Only trying shows how much of a GPU other programs have left.
      if (crew.budget.on_host || !first.is_alive()) throw;
      tried = true;
    }
  }
  std::vector<stream::Pass> passes;
  try {
    require_formats_fit(order, job, crew.budget);
    passes = schedule(job, crew.budget);
  } catch (const OutOfMemory&) {
    if (order.strict || tried || !alone || !crew.budget.holds({need.moved, 0, need.arrays}, false))
      throw;
    return run_in_memory(order, first, outputs, observer, on_stage);
  }
  Delivery delivery = run_in_slabs(order, passes, crew, outputs, observer);
  for (const StageRun& stage : delivery.stages) on_stage(stage);
  return delivery;
}

}  // namespace lockstep::io
