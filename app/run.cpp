#include "app/run.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "app/checks.hpp"
#include "app/publish.hpp"
#include "app/terminal.hpp"
#include "core/api/inputs/inputs.hpp"
#include "core/execute/execution.hpp"
#include "core/report/json_documents.hpp"
#include "core/verify/doctor.hpp"

namespace lockstep {
namespace {

struct Saving {
  std::vector<Wire> targets;
  std::vector<io::Path> files;
};

Saving what_to_save(const Arguments& arguments) {
  Saving saving;
  if (!arguments.output.empty()) saving = {{Wire{}}, {arguments.output}};
  for (const std::string& text : arguments.save) {
    const std::string origin = "--save " + text;
    const auto [id, file] = split_assignment(text, '=', origin, "ID=FILE, as in minus_log=scan.h5");
    saving.targets.push_back({id, origin});
    saving.files.emplace_back(file);
  }
  if (saving.files.empty())
    throw InputError("run needs somewhere to write: -o FILE or --save ID=FILE");
  return saving;
}

/// Ranks on one host take its GPUs in turn.
Names workers_named(const Names& backends, const stream::Communicator& ranks,
                    const WorkerOptions& options) {
  Names names;
  for (const std::string& backend : backends) {
    if (backend != every_gpu && (backend != "cuda" || ranks.size_on_host == 1)) {
      names.push_back(backend);
      continue;
    }
    Names gpus = doctor::gpu_backends(options);
    if (backend == "cuda") gpus = {gpus[ranks.rank_on_host % gpus.size()]};
    names.insert(names.end(), gpus.begin(), gpus.end());
  }
  return names;
}

/// With no backend named, and nothing to check, the CPU stands in for a missing GPU.
stream::WorkerPool start_crew(const Names& backends, const stream::Communicator& ranks,
                              const Arguments& arguments, const std::stop_token& stop) {
  const WorkerOptions options{arguments.timeout, stop};
  std::vector<std::unique_ptr<Backend>> workers;
  const Names names = workers_named(backends, ranks, options);
  for (const std::string& name : names) {
    if (arguments.sample) {
      if (split(name, ':').front() != split(names.front(), ':').front()) {
        throw InputError(fmt::format("a check is of one kind of backend, not of {} and {} together",
                                     names.front(), name));
      }
      workers.push_back(compare_options(arguments, name, stop, cpu_hint).open(name));
    } else if (!arguments.backends.empty()) {
      workers.push_back(start_worker(name, options));
    } else {
      auto [worker, why_not_cuda] = start_default_worker(options, name);
      tell_why_not_cuda(why_not_cuda);
      workers.push_back(std::move(worker));
    }
  }
  return {std::move(workers), arguments.memory, ranks};
}

/// A plan on its way through a crew, and perhaps being checked.
struct Running {
  Running(const Plan& plan, const Names& backends, const stream::Communicator& ranks,
          const Arguments& arguments, const std::stop_token& stop)
      : pool(start_crew(backends, ranks, arguments, stop)),
        order{.plan = plan,
              .resume = arguments.resume,
              .strict = arguments.memory.has_value(),
              .start_cpu =
                  std::bind_front(start_worker, "cpu", WorkerOptions{arguments.timeout, stop})} {
    if (!arguments.sample) return;
    order.inspect = std::bind_front(
        &Sampler::inspect,
        &sampler.emplace(plan, compare_options(arguments, pool.info().name, stop, cpu_hint),
                         arguments.sampling, pool.info()));
  }

  io::Delivery finish(io::Outputs& outputs, const std::stop_token& stop) {
    Terminal terminal(order.plan, stop);
    Observer observer = terminal.observer();
    if (!pool.ranks.leads()) observer.on_activity = {};
    return io::execute(order, pool, outputs, observer, [&](const StageRun& stage) {
      if (std::ranges::count(stages, stage.id, &StageRun::id) == 0)
        terminal.warn(stage.id, stage.warnings);
      stages.push_back(stage);
    });
  }

  stream::WorkerPool pool;
  std::optional<Sampler> sampler;
  io::Order order;
  std::vector<StageRun> stages;
};

}  // namespace

ExitStatus run_with(const stream::Communicator& ranks, const Arguments& arguments,
                    const std::stop_token& stop) {
  const Pipeline pipeline = with_overrides(read_pipeline(arguments.subject), arguments.overrides);
  const auto [targets, files] = what_to_save(arguments);
  const Plan plan = make_plan(pipeline, io::open_inputs, targets);
  io::Outputs outputs(files_read(pipeline, plan.sources));
  for (std::size_t i = 0; ranks.leads() && i < files.size(); ++i)
    outputs.reserve_array(files[i], plan.specs.at(plan.targets[i]));
  if (ranks.leads()) reserve_reports(arguments, outputs);

  Running running(plan, arguments.backends_or("cuda"), ranks, arguments, stop);
  const BackendInfo& backend = running.pool.info();
  running.order.files = files;
  running.order.extras = {pipeline_text(pipeline), backend.environment};
  const io::Delivery delivery = running.finish(outputs, stop);
  if (!ranks.leads()) return ExitStatus::done;

  std::string text = run_text(backend, delivery.stages);
  if (!delivery.passes.empty()) {
    text +=
        fmt::format("\nIn slabs, by {}:\n  {}\n", counted(running.pool.budget.workers, "worker"),
                    join(delivery.passes, "\n  "));
  }
  for (std::size_t i = 0; i < files.size(); ++i) {
    const ArraySpec& result = delivery.results[i];
    text += fmt::format("\n{}: {}\n{}", files[i].string(), describe(result),
                        format_table(describe_attributes(result), "  "));
  }
  std::optional<Report> check;
  if (running.sampler)
    text += "\n" +
            report_text(check.emplace(running.sampler->report(delivery.stages, delivery.resumed)));
  publish(arguments, outputs, text, run_json(backend, delivery.stages, delivery.passes, check),
          stop);
  delivery.clear_up();
  return check ? check->exit_status() : ExitStatus::done;
}

Report compare_sample(const Plan& plan, const Arguments& arguments, const std::string& backend,
                      const std::stop_token& stop) {
  const stream::Communicator alone;
  Running running(plan, {backend}, alone, arguments, stop);
  if (!running.sampler) throw std::logic_error("nothing is sampled");
  Sampler& sampler = *running.sampler;
  try {
    io::Outputs none;
    running.finish(none, stop);
  } catch (const StageFailure& failure) {
    if (failure.stage.empty()) throw;
    sampler.note_failure(failure);
  }
  return sampler.report(running.stages);
}

}  // namespace lockstep
