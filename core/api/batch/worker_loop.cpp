#include "core/api/batch/worker_loop.hpp"

#include <algorithm>
#include <future>

#include <fmt/format.h>

#include "core/api/batch/claim.hpp"
#include "core/api/batch/open_item.hpp"
#include "core/api/run.hpp"
#include "core/base/stopwatch.hpp"

namespace lockstep::batch {
namespace {

/// A worker that fails this many items in a row is taken to be broken.
constexpr int most_failures = 10;

template <class Kind>
bool is_a(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

/// Whether the error is one of the disk, the backend or a user's code, which other items would meet
/// too. The formats' libraries pass on only the text of a system error.
bool is_general(const std::exception& error) {
  if (is_a<Unavailable>(error) || is_a<CodeError>(error)) return true;
  const std::string_view message = error.what();
  const auto says = [&](int code) {
    return message.find(std::generic_category().message(code)) != std::string::npos;
  };
  return message.find("cannot write ") != std::string::npos &&
         (std::ranges::any_of(std::array{ENOSPC, EDQUOT, EFBIG, EROFS}, says) ||
          message.ends_with(" is free"));
}

/// Whether the worker may be unsound afterwards. A GPU stays unusable after a stray access.
bool blames_worker(const std::exception& error) {
  return is_a<StageFailure>(error) || (is_a<OutOfMemory>(error) && !stage_of(error).empty());
}

std::vector<std::pair<std::string, double>> values_in(const std::vector<StageRun>& stages) {
  std::vector<std::pair<std::string, double>> values;
  for (const StageRun& stage : stages) {
    const std::optional<double> first = stage.value();
    if (first) values.emplace_back(stage.id, *first);
    for (std::size_t i = first ? 1 : 0; i < stage.scalars.size(); ++i)
      values.emplace_back(stage.id + "." + stage.scalars[i].first, stage.scalars[i].second);
  }
  return values;
}

class WorkerLoop {
 public:
  WorkerLoop(Work& work, std::shared_ptr<Backend> worker)
      : work_(work),
        queue_(work.queue),
        worker_(std::move(worker)),
        info_(worker_->info()),
        budget_(pool().budget) {}

  void run() {
    while (std::optional<Taken> taken = next()) {
      if (!retired_ && !queue_.is_closed() && (taken->item.has_failed() || has_worker())) {
        attend(*taken);
      } else {
        queue_.give_back(taken->index);
        return;
      }
    }
  }

 private:
  struct Taken {
    std::size_t index;
    OpenItem item;
  };

  [[nodiscard]] execute::WorkerPool pool() const { return {{worker_}, work_.limit, alone_}; }

  [[nodiscard]] Taken open(std::size_t index) const {
    return {index, OpenItem(work_.request, work_.items[index], budget_, info_.precision)};
  }

  std::optional<Taken> next() {
    if (ahead_.valid()) return ahead_.get();
    const std::optional<std::size_t> index = retired_ ? std::nullopt : queue_.take(false);
    return index ? std::optional(open(*index)) : std::nullopt;
  }

  void read_next() {
    const std::optional<std::size_t> index = ahead_.valid() ? std::nullopt : queue_.take(true);
    if (!index) return;
    ahead_ = std::async(std::launch::async, [this, index = *index] {
      Taken taken = open(index);
      taken.item.read_ahead(work_.memory, work_.context.stop);
      return taken;
    });
  }

  void retire(const std::string& reason) {
    retired_ = true;
    queue_.retire(reason);
  }

  /// Starts the same backend again if need be. The CPU never stands in for a GPU that has gone.
  bool has_worker() {
    if (worker_) return true;
    try {
      worker_ = start_worker(info_.name, work_.context.worker_options());
      used_ = false;
    } catch (const Unavailable& error) {
      retire(error.what());
    } catch (const Cancelled&) {
      return false;
    }
    return worker_ != nullptr;
  }

  /// Runs an item, and tells the queue how it ended.
  void attend(Taken& taken) {
    const BatchItem before = queue_.state_of(taken.index);
    BatchItem state = before;
    state.state = ItemState::running;
    if (!taken.item.has_failed()) state.backend = info_.name;
    queue_.update(state);
    const Stopwatch stopwatch;
    try {
      attempt_twice(taken, state);
      failures_ = 0;
    } catch (const std::exception& error) {
      if (work_.context.stop.stop_requested()) return queue_.update(before);
      note_failure(state, error);
      state.seconds = stopwatch.seconds();
      queue_.print(fmt::format("failed: {}: {}\n", state.name, state.message));
      if (is_general(error)) queue_.close(state.message);
      if (is_general(error) && !is_a<CodeError>(error)) state.status = ExitStatus::unable;
      if (worker_ && (blames_worker(error) || !worker_->is_alive())) worker_.reset();
      if (is_a<StageFailure>(error) && ++failures_ == most_failures)
        retire(fmt::format("{} failed {} items in a row", info_.name, failures_));
    }
    // A kernel or a plugin may keep state of its own in the worker.
    if (own_code_) worker_.reset();
    queue_.update(state);
  }

  /// What fails on a worker that has run other items may be their doing, so a new one tries again.
  void attempt_twice(Taken& taken, BatchItem& state) {
    const bool used = used_;
    try {
      return attempt(taken, state);
    } catch (const std::exception& error) {
      if (!used || !blames_worker(error) || is_a<Hang>(error)) throw;
      worker_.reset();
      if (!has_worker()) throw;
      state.warnings.clear();
      warn(state, fmt::format("a new worker tried it again, after: {}", error.what()));
    }
    taken = open(taken.index);
    // What was read ahead may hold the memory that this item now has to wait for.
    if (ahead_.valid()) queue_.give_back(ahead_.get().index);
    attempt(taken, state);
  }

  void attempt(Taken& taken, BatchItem& state) {
    const Item& item = work_.items[taken.index];
    const api::PlannedPipeline& planned = taken.item.admit(work_.memory, work_.context.stop);
    const Stopwatch stopwatch;
    read_next();
    Claim claim(work_.request, item);
    const api::Context context = context_for(state);
    context.print(taken.item.printed);
    used_ = true;
    own_code_ = !planned.pipeline.code_files().empty();
    const api::RunResult result = api::run_on_workers(
        context, {.subject = planned, .files = item.outputs, .storage = work_.request.storage},
        pool());
    state.state = ItemState::done;
    state.values = values_in(result.stages);
    state.seconds = stopwatch.seconds();
    claim.finish(taken.item.made_from, state);
  }

  void warn(BatchItem& state, const std::string& warning) {
    const std::scoped_lock lock(warning_);
    state.warnings.push_back(warning);
    queue_.print(fmt::format("warning: {}: {}\n", state.name, warning));
  }

  /// A context that keeps an item's warnings, and names it in all that it prints.
  api::Context context_for(BatchItem& state) {
    api::Context context = work_.context;
    context.on_progress = std::bind_front(&Queue::show, &queue_, state.index);
    context.on_warning = [this, &state](const std::string& stage, const std::string& warning) {
      warn(state, stage + ": " + warning);
    };
    context.on_print = [this, &state](const std::string& text) {
      constexpr std::string_view warning = "warning: ";
      for (const std::string& line : split(text, '\n')) {
        if (line.starts_with(warning)) {
          warn(state, line.substr(warning.size()));
        } else if (!line.empty() && !line.ends_with("--resume continues")) {  // No slab is kept.
          queue_.print(fmt::format("{}: {}\n", state.name, line));
        }
      }
    };
    return context;
  }

  Work& work_;
  Queue& queue_;
  const execute::Communicator alone_;
  std::shared_ptr<Backend> worker_;
  const BackendInfo info_;
  const execute::Budget budget_;
  bool used_ = false;
  bool own_code_ = false;
  bool retired_ = false;
  int failures_ = 0;
  std::mutex warning_;  ///< A run in slabs reads on a thread of its own.
  std::future<Taken> ahead_;
};

}  // namespace

void run_items(Work& work, std::shared_ptr<Backend> worker) {
  WorkerLoop(work, std::move(worker)).run();
}

}  // namespace lockstep::batch
