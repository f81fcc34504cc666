#include "core/execute/pass.hpp"

#include <algorithm>
#include <deque>
#include <future>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include <fmt/format.h>

#include "core/base/stopwatch.hpp"

namespace lockstep::execute {
namespace {

Index length_of(const std::vector<Range>& ranges) {
  return std::accumulate(ranges.begin(), ranges.end(), Index{0},
                         [](Index sum, Range range) { return sum + range.size(); });
}

std::string time_left(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s left", seconds);
  if (seconds < 6000) return fmt::format("{:.0f} min left", seconds / 60);
  return fmt::format("{:.1f} h left", seconds / 3600);
}

/// Only the worker's failures are the step's; those of whoever takes the portions are not.
Portions staged(const WorkerSlot& slot, const Step& step, const Handle& result) {
  return [&slot, &step, portions = slot.download->get(result)](const auto& take) {
    try {
      portions(take);
    } catch (const StageFailure&) {
      in_stage(step, slot.worker.info().name, [] { throw; });
    }
  };
}

/// A slab that has been read.
struct LoadedSlab {
  Range range;
  SlabPlan slab;
  Arrays arrays;
  Handles sent;  ///< The arrays that the worker has already.
};

class PassRun {
 public:
  PassRun(const Job& job, const Pass& pass, const std::vector<Range>& ranges,
          const PassHooks& hooks, const Monitor& monitor)
      : job_(job),
        pass_(pass),
        hooks_(hooks),
        monitor_(monitor),
        waiting_(ranges.begin(), ranges.end()),
        length_(length_of(ranges)) {}

  void run(const std::vector<WorkerSlot>& slots) {
    const std::stop_callback on_stop(monitor_.stop, [this] { stop_.request_stop(); });
    {
      std::vector<std::jthread> threads;
      threads.reserve(slots.size());
      for (const WorkerSlot& slot : slots) threads.emplace_back([this, &slot] { serve(slot); });
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void serve(const WorkerSlot& slot) try {
    Backend& worker = slot.worker;
    bool neighbours = slot.upload != nullptr;  // The worker also holds the next and the last slab.
    const auto read_next = [&] {
      return std::async(std::launch::async, &PassRun::read_and_send, this, std::cref(slot),
                        neighbours && !pass_.steps.empty());
    };
    std::future<void> writing;
    for (auto reading = read_next(); std::optional<LoadedSlab> load = reading.get();) {
      reading = read_next();
      std::future<void> preparing = std::async(std::launch::async, hooks_.prepare, load->range);
      TotalsByStage stage_totals;
      std::vector<Portions> results;
      try {
        results = compute(slot, *load, neighbours, stage_totals);
      } catch (const OutOfMemory&) {
        if (!worker.is_alive() || (load->range.size() == 1 && !std::exchange(neighbours, false)))
          throw;
        if (writing.valid()) writing.get();
        give_back(load->range, reading.get());
        reading = read_next();
        continue;
      }
      preparing.get();
      if (writing.valid()) writing.get();
      writing = std::async(std::launch::async, hooks_.keep, load->range, results, stage_totals);
      advance(worker, 0, load->range.size());
    }
    if (writing.valid()) writing.get();
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
    stop_.request_stop();
  }

  std::optional<Range> take() {
    const std::scoped_lock lock(mutex_);
    if (waiting_.empty()) return std::nullopt;
    Range& first = waiting_.front();
    const Range taken{first.from, std::min(first.to, first.from + thickness_)};
    first.from = taken.to;
    if (first.size() == 0) waiting_.pop_front();
    return taken;
  }

  void give_back(Range too_thick, const std::optional<LoadedSlab>& next) {
    const std::scoped_lock lock(mutex_);
    thickness_ = std::clamp<Index>(too_thick.size() / 2, 1, thickness_);
    if (next) waiting_.push_front(next->range);
    waiting_.push_front(too_thick);
  }

  std::optional<LoadedSlab> read() {
    const std::scoped_lock lock(reading_);
    const std::optional<Range> range = take();
    if (!range) return std::nullopt;
    LoadedSlab load{*range, pass_.slab_plan(job_, *range)};
    const Monitor monitor{stop_.get_token(), {}, [this](const std::string& text) {
                            if (warned_.insert(text).second) print(text);
                          }};
    for (const auto& [key, box] : load.slab.reads) {
      monitor.check();
      const Step* step = pass_.steps.empty() ? nullptr : &job_.plan.steps[pass_.steps.back()];
      if (step && pass_.input != Pass::Input::as_it_is && key == step->inputs.at("input")) {
        load.arrays[key] = hooks_.sources.at(copied_input(*step)).read(monitor);
      } else {
        load.arrays[key] = {crop(job_.plan.specs.at(key), box),
                            hooks_.sources.at(key).read_box(box, monitor).memory()};
      }
    }
    return load;
  }

  std::optional<LoadedSlab> read_and_send(const WorkerSlot& slot, bool ahead) {
    std::optional<LoadedSlab> load = read();
    if (!load || !ahead) return load;
    try {
      in_stage(job_.plan.steps[load->slab.steps.front().step], slot.worker.info().name, [&] {
        for (auto next = load->arrays.begin(); next != load->arrays.end();
             next = load->arrays.erase(next))
          load->sent[next->first] = slot.upload->put(next->second, {stop_.get_token()});
      });
    } catch (const OutOfMemory&) {
      return load;  // There may be room for the rest when its turn comes.
    }
    return load;
  }

  std::vector<Portions> compute(const WorkerSlot& slot, LoadedSlab& load, bool fetch_later,
                                TotalsByStage& stage_totals) {
    Backend& worker = slot.worker;
    const SlabPlan& slab = load.slab;
    if (slab.steps.empty()) return {portions_of(load.arrays.at(slab.key))};
    const std::vector<Step>& steps = job_.plan.steps;
    const SlabStep& last = slab.steps.back();
    double done = 0;  // The progress is counted in steps.
    std::vector<Handle> outputs;
    const auto read = [&](const std::string& key, std::size_t /*step*/) {
      const auto unsent = load.arrays.extract(key);
      return BackendPiece{unsent ? worker.put(unsent.mapped()) : std::move(load.sent.at(key)),
                          slab.reads.at(key)};
    };
    const auto report = [&](double fraction) {
      advance(worker,
              (done + fraction) / static_cast<double>(slab.steps.size()) *
                  static_cast<double>(load.range.size()),
              0);
    };
    const auto monitor = [&](std::size_t /*step*/) {
      Monitor own{stop_.get_token(), report, std::bind_front(&PassRun::print, this)};
      own.check();
      return own;
    };
    const auto on_step = [&](const StepEvent& event, const Monitor& own) {
      if (hooks_.inspect && pass_.input != Pass::Input::mapped) hooks_.inspect(event, own);
      const Step& step = steps[event.step];
      stage_totals[step.name] =
          totals_of(step, {event.run.counts, event.run.seconds, {}, event.run.compiler}, event.slab,
                    load.range);
      ++done;
      if (event.step == last.step) outputs = event.outputs;
    };
    run_slab(
        job_.plan, slab, worker,
        {read, [&](std::size_t step) { return job_.parameters(steps[step]); }, monitor, on_step});
    outputs.resize(pass_.kept.size());
    std::vector<Portions> results;
    in_stage(steps[last.step], worker.info().name, [&] {
      if (!outputs.empty()) outputs[0] = cut_out(worker, outputs[0], last.slab.made, slab.box);
      for (const Handle& kept : outputs)
        results.push_back(fetch_later ? staged(slot, steps[last.step], kept)
                                      : portions_of(worker.get(kept)));
    });
    return results;
  }

  /// `begun` is how much of the worker's slab is done, in indices.
  void advance(const Backend& worker, double begun, Index finished) {
    const std::scoped_lock lock(mutex_);
    begun_[&worker] = begun;
    finished_ += finished;
    auto done = static_cast<double>(finished_);
    for (const auto& [slot, part] : begun_) done += part;
    done /= static_cast<double>(length_);
    if (finished_ > 0 && monitor_.on_status)
      monitor_.on_status(time_left(elapsed_.seconds() * (1 - done) / done));
    if (monitor_.on_progress) monitor_.on_progress(done);
  }

  void print(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    if (monitor_.on_print) monitor_.on_print(text);
  }

  const Job& job_;
  const Pass& pass_;
  const PassHooks& hooks_;
  const Monitor& monitor_;
  std::stop_source stop_;
  Stopwatch elapsed_;

  std::mutex reading_;
  std::set<std::string> warned_;

  std::mutex mutex_;
  std::deque<Range> waiting_;
  Index length_;
  Index thickness_ = pass_.thickness;
  Index finished_ = 0;
  std::map<const Backend*, double> begun_;
  std::exception_ptr failure_;
};

}  // namespace

/// Slabs of whole frames all see the same detector, so only the first counts its pixels.
StageTotals totals_of(const Step& step, const CallStats& run, const Slab& slab, Range range) {
  StageTotals totals{run.seconds, run.counts, run.compiler};
  const Box whole = whole_box(slab.output);
  for (const Counter& counter : step.declaration->counters) {
    if (counter.of_detector && range.from > 0 && whole.size() > 2 &&
        std::equal(whole.end() - 2, whole.end(), slab.made.end() - 2))
      totals.counts.erase(counter.name);
  }
  return totals;
}

void StageTotals::add(const StageTotals& more) {
  seconds += more.seconds;
  for (const auto& [name, count] : more.counts) counts[name] += count;
  if (compiler.empty()) compiler = more.compiler;
}

void run_pass(const Job& job, const Pass& pass, const std::vector<Range>& ranges,
              const std::vector<WorkerSlot>& slots, const PassHooks& hooks,
              const Monitor& monitor) {
  PassRun(job, pass, ranges, hooks, monitor).run(slots);
}

std::vector<Range> remainder(Index length, std::vector<Range> finished) {
  std::ranges::sort(finished, {}, &Range::from);
  finished.push_back({length, length});
  std::vector<Range> left;
  Index next = 0;
  for (const Range& range : finished) {
    if (range.from > next) left.push_back({next, range.from});
    next = std::max(next, range.to);
  }
  return left;
}

std::vector<Range> share_of(const std::vector<Range>& ranges, Index part, Index count) {
  // Rounded up, so that a single index falls to the first part.
  const auto border = [&](Index i) { return (length_of(ranges) * i + count - 1) / count; };
  std::vector<Range> own;
  Index before = 0;
  for (const Range& range : ranges) {
    const Range kept{range.from + std::max<Index>(0, border(part) - before),
                     range.from + std::min(range.size(), border(part + 1) - before)};
    if (kept.size() > 0) own.push_back(kept);
    before += range.size();
  }
  return own;
}

}  // namespace lockstep::execute
