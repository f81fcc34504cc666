#include "core/api/batch/batch.hpp"

#include <algorithm>
#include <future>

#include <fmt/format.h>

#include "core/api/batch/conflicts.hpp"
#include "core/api/batch/fingerprint.hpp"
#include "core/api/batch/summary.hpp"
#include "core/api/batch/wire_format.hpp"
#include "core/api/batch/worker_loop.hpp"
#include "core/api/run.hpp"
#include "core/base/stopwatch.hpp"

namespace lockstep::batch {
namespace {

namespace fs = std::filesystem;

/// What the first rank has found there is to do.
struct Agenda {
  std::vector<Item> items;
  std::vector<BatchItem> states;
  std::vector<std::size_t> waiting;  ///< The order of work.
  Path tickets;                      ///< See Queue.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Agenda, items, states, waiting, tickets)

void make_folder(const Path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw InputError(fmt::format("cannot write {}: {}", folder.string(), error.message()));
}

BatchItem state_before(const BatchRequest& request, const Item& item,
                       const std::optional<Record>& record) {
  const std::string why = record ? why_outdated(request, item, *record) : "";
  const bool skipped = record && why.empty();
  BatchItem state = skipped ? record->outcome : BatchItem();
  state.name = item.name;
  state.input = item.input;
  state.outputs = item.outputs;
  state.state = skipped ? ItemState::skipped : ItemState::waiting;
  state.message = why;
  if (skipped || !request.dry_run) return state;
  try {
    plan_item(request, item);
  } catch (const std::exception& error) {
    note_failure(state, error);
  }
  return state;
}

Agenda draw_up(const api::Context& context, const BatchRequest& request) {
  Agenda agenda{list_items(context, request)};
  refuse_conflicts(context, request, agenda.items);
  const Monitor monitor = context.monitor("looking for finished items");
  // An item that was begun before comes last, so one that stops the batch cannot block the rest.
  std::multimap<fs::file_time_type, std::size_t> by_last_try;
  for (std::size_t index = 0; index < agenda.items.size(); ++index) {
    monitor.report(static_cast<double>(index) / static_cast<double>(agenda.items.size()));
    const Item& item = agenda.items[index];
    const std::optional<Record> record = read_record(item.outputs.front());
    BatchItem& state = agenda.states.emplace_back(state_before(request, item, record));
    state.index = index;
    if (state.state != ItemState::waiting) continue;
    std::error_code absent;
    by_last_try.emplace(record && !record->done
                            ? fs::last_write_time(record_file(item.outputs.front()), absent)
                            : fs::file_time_type::min(),
                        index);
  }
  for (const auto& [time, index] : by_last_try) agenda.waiting.push_back(index);
  return agenda;
}

/// The folder is named for the batch, so that the next start removes what a killed one has left.
Path make_tickets(const std::vector<Item>& items) {
  Path folder = record_file(items.front().outputs.front()) += ".tickets";
  std::error_code absent;
  fs::remove_all(folder, absent);
  make_folder(folder);
  return folder;
}

/// Starts the workers side by side, and no more of them than there are items.
std::vector<std::shared_ptr<Backend>> start_together(const api::Context& context,
                                                     const Names& backends, std::size_t items,
                                                     const execute::Communicator& ranks) {
  const WorkerOptions options = context.worker_options();
  Names names = api::workers_named(backends.empty() ? Names{"cuda"} : backends, ranks, options);
  names.resize(std::min(names.size(), items));
  std::vector<std::future<DefaultBackend>> starting;
  for (const std::string& name : names) {
    starting.push_back(std::async(std::launch::async, [&] {
      return backends.empty() ? start_default_worker(options, name)
                              : DefaultBackend{start_worker(name, options)};
    }));
  }
  std::vector<std::shared_ptr<Backend>> workers;
  for (auto& start : starting) {
    auto [worker, why_not_cuda] = start.get();
    api::tell_why_not_cuda(context, why_not_cuda);
    workers.push_back(std::move(worker));
  }
  return workers;
}

/// Runs the waiting items with all ranks, and returns why any still wait.
std::string work_through(const api::Context& context, const BatchRequest& request, Agenda& agenda,
                         const execute::Communicator& ranks) {
  execute::WorkerPool pool(start_together(context, request.backends, agenda.waiting.size(), ranks),
                           context.memory_limit(ranks.size_on_host), ranks);
  api::Context own = context;
  if (!ranks.leads()) own.on_progress = {};
  Queue queue(own, request, agenda.states, agenda.waiting, pool.budget.workers, agenda.tickets);
  Work work{own, request, agenda.items, queue, pool.limit};
  std::vector<std::future<void>> loops;
  loops.reserve(pool.workers.size());
  for (auto& worker : pool.workers)
    loops.push_back(std::async(std::launch::async, run_items, std::ref(work), std::move(worker)));
  for (auto& loop : loops) loop.get();

  agenda.states = queue.states();
  if (context.stop.stop_requested()) return "it was interrupted";
  std::pair<std::string, std::vector<BatchItem>> ended{queue.reason(), {}};
  for (const std::size_t index : agenda.waiting) {
    if (agenda.states[index].state != ItemState::waiting)
      ended.second.push_back(agenda.states[index]);
  }
  std::string stopped;
  for (const std::string& message : ranks.gather(packed(ended))) {
    ended = unpacked<decltype(ended)>(message);
    if (stopped.empty()) stopped = ended.first;
    for (const BatchItem& state : ended.second) {
      const bool news = std::exchange(agenda.states[state.index], state).state != state.state;
      if (news && ranks.leads() && request.on_item) request.on_item(state);
    }
  }
  return stopped;
}

/// As in other commands, a stage that failed wins over work that could not be done.
ExitStatus status_of(const api::BatchResult& result) {
  const auto some = [&](ExitStatus status) {
    return std::ranges::count(result.items, status, &BatchItem::status) > 0;
  };
  if (some(ExitStatus::diverged)) return ExitStatus::diverged;
  if (some(ExitStatus::unable) || !result.stopped.empty()) return ExitStatus::unable;
  return some(ExitStatus::bad_input) ? ExitStatus::bad_input : ExitStatus::done;
}

/// The table must not be lost with the reports, as when the disk is full.
void write_reports(const BatchRequest& request, api::BatchResult& result) try {
  io::Outputs outputs;
  if (!request.json.empty()) outputs.write(request.json, result.json);
  if (!request.csv.empty()) outputs.write(request.csv, summary_csv(result, request.dry_run));
  outputs.commit();
} catch (const InputError& error) {
  result.text += as_sentence(error.what()) + "\n";
  if (result.status == ExitStatus::done) result.status = ExitStatus::unable;
}

api::BatchResult run_batch(const api::Context& context, const BatchRequest& request,
                           const execute::Communicator& ranks) {
  const Stopwatch stopwatch;
  Agenda agenda;
  if (ranks.leads()) {
    agenda = draw_up(context, request);
    for (const Path& report : {request.json, request.csv}) {
      if (report.has_parent_path()) make_folder(report.parent_path());
      if (!report.empty()) io::Outputs().reserve(report);
    }
    if (request.on_item) std::ranges::for_each(agenda.states, std::cref(request.on_item));
    if (request.dry_run) agenda.waiting.clear();
    if (ranks.size > 1 && !agenda.waiting.empty()) agenda.tickets = make_tickets(agenda.items);
  }
  if (ranks.size > 1)
    agenda = unpacked<Agenda>(ranks.gather(ranks.leads() ? packed(agenda) : "").front());

  api::BatchResult result;
  if (!agenda.waiting.empty()) result.stopped = work_through(context, request, agenda, ranks);
  if (!ranks.leads()) return {};
  std::error_code absent;
  if (!agenda.tickets.empty()) fs::remove_all(agenda.tickets, absent);
  result.items = std::move(agenda.states);
  if (std::ranges::count(result.items, ItemState::waiting, &BatchItem::state) == 0)
    result.stopped.clear();
  result.status = context.stop.stop_requested() ? ExitStatus::interrupted : status_of(result);
  result.text = summary_text(result, request.dry_run, stopwatch.seconds());
  result.json = summary_json(result, request.dry_run, stopwatch.seconds());
  write_reports(request, result);
  return result;
}

}  // namespace
}  // namespace lockstep::batch

namespace lockstep::api {

BatchResult batch(const Context& context, const BatchRequest& request,
                  const execute::Communicator& ranks) {
  if (ranks.rank == 0)
    warn_of_idle_settings(context, with_overrides(request.pipeline, request.overrides),
                          request.overrides);
  return lockstep::batch::run_batch(context, request, ranks);
}

}  // namespace lockstep::api
