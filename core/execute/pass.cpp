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

namespace lockstep::stream {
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

/// Slabs of whole frames all see the same detector, so only the first counts its pixels.
Effort effort_of(const Step& step, const StageRun& run, const Slab& slab, Range range) {
  Effort effort{run.seconds, run.counts, run.compiler};
  const Box whole = whole_box(slab.output);
  for (const Counter& counter : step.declaration->counters) {
    if (counter.of_detector && range.from > 0 && whole.size() > 2 &&
        std::equal(whole.end() - 2, whole.end(), slab.made.end() - 2))
      effort.counts.erase(counter.name);
  }
  return effort;
}

/// Only the worker's failures are the step's; those of whoever takes the portions are not.
Portions ferried(const WorkerSlot& lane, const Step& step, const Handle& result) {
  return [&lane, &step, portions = lane.outwards->get(result)](const auto& take) {
    try {
      portions(take);
    } catch (const StageFailure&) {
      in_stage(step, lane.worker.info().name, [] { throw; });
    }
  };
}

/// A slab that has been read.
struct Load {
  Range range;
  SlabPlan route;
  Arrays arrays;
  Handles sent;  ///< Those that are with the worker already.
};

class PassRun {
 public:
  PassRun(const Job& job, const Pass& pass, const std::vector<Range>& ranges, const Ends& ends,
          const Monitor& monitor)
      : job_(job),
        pass_(pass),
        ends_(ends),
        monitor_(monitor),
        waiting_(ranges.begin(), ranges.end()),
        length_(length_of(ranges)) {}

  void run(const std::vector<WorkerSlot>& lanes) {
    const std::stop_callback on_stop(monitor_.stop, [this] { stop_.request_stop(); });
    {
      std::vector<std::jthread> threads;
      threads.reserve(lanes.size());
      for (const WorkerSlot& lane : lanes) threads.emplace_back([this, &lane] { serve(lane); });
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void serve(const WorkerSlot& lane) try {
    Backend& worker = lane.worker;
    bool neighbours = lane.inwards != nullptr;  // Whether the worker holds theirs beside a slab.
    const auto read_next = [&] {
      return std::async(std::launch::async, &PassRun::read_and_send, this, std::cref(lane),
                        neighbours && !pass_.steps.empty());
    };
    std::future<void> writing;
    for (auto reading = read_next(); std::optional<Load> load = reading.get();) {
      reading = read_next();
      std::future<void> preparing = std::async(std::launch::async, ends_.prepare, load->range);
      Efforts efforts;
      std::vector<Portions> results;
      try {
        results = compute(lane, *load, neighbours, efforts);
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
      writing = std::async(std::launch::async, ends_.keep, load->range, results, efforts);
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

  void give_back(Range too_thick, const std::optional<Load>& next) {
    const std::scoped_lock lock(mutex_);
    thickness_ = std::clamp<Index>(too_thick.size() / 2, 1, thickness_);
    if (next) waiting_.push_front(next->range);
    waiting_.push_front(too_thick);
  }

  std::optional<Load> read() {
    const std::scoped_lock lock(reading_);
    const std::optional<Range> range = take();
    if (!range) return std::nullopt;
    Load load{*range, pass_.route(job_, *range)};
    const Monitor monitor{stop_.get_token(), {}, [this](const std::string& text) {
                            if (warned_.insert(text).second) print(text);
                          }};
    for (const auto& [key, box] : load.route.reads) {
      monitor.check();
      const Step* step = pass_.steps.empty() ? nullptr : &job_.plan.steps[pass_.steps.back()];
      if (step && pass_.input != Pass::Input::as_it_is && key == step->inputs.at("input")) {
        load.arrays[key] = ends_.sources.at(copied_input(*step)).read(monitor);
      } else {
        load.arrays[key] = {crop(job_.plan.specs.at(key), box),
                            ends_.sources.at(key).read_box(box, monitor).memory()};
      }
    }
    return load;
  }

  std::optional<Load> read_and_send(const WorkerSlot& lane, bool ahead) {
    std::optional<Load> load = read();
    if (!load || !ahead) return load;
    try {
      in_stage(job_.plan.steps[load->route.legs.front().step], lane.worker.info().name, [&] {
        for (auto next = load->arrays.begin(); next != load->arrays.end();
             next = load->arrays.erase(next))
          load->sent[next->first] = lane.inwards->put(next->second, {stop_.get_token()});
      });
    } catch (const OutOfMemory&) {
      return load;  // There may be room for the rest when its turn comes.
    }
    return load;
  }

  std::vector<Portions> compute(const WorkerSlot& lane, Load& load, bool fetch_later,
                                Efforts& efforts) {
    Backend& worker = lane.worker;
    const SlabPlan& route = load.route;
    if (route.legs.empty()) return {portions_of(load.arrays.at(route.key))};
    Handles handles = std::move(load.sent);
    std::map<std::string, Box> boxes = route.reads;
    std::vector<Portions> results;
    for (std::size_t i = 0; i < route.legs.size(); ++i) {
      const SlabStep& leg = route.legs[i];
      const Step& step = job_.plan.steps[leg.step];
      const auto report = [&](double fraction) {
        const double part =
            (static_cast<double>(i) + fraction) / static_cast<double>(route.legs.size());
        advance(worker, part * static_cast<double>(load.range.size()), 0);
      };
      const Monitor monitor{stop_.get_token(), report, std::bind_front(&PassRun::print, this)};
      in_stage(step, worker.info().name, [&] {
        monitor.check();
        Handles inputs;
        for (const auto& [port, key] : step.inputs) {
          if (const auto unsent = load.arrays.extract(key))
            handles[key] = worker.put(unsent.mapped());
          inputs[port] = cut_out(worker, handles.at(key), boxes.at(key), leg.slab.inputs.at(port));
        }
        const Parameters parameters = job_.parameters(step);
        const StepResult result = run_step(step, inputs, parameters, worker, monitor, &leg.slab);
        if (ends_.inspect && pass_.input != Pass::Input::mapped)
          ends_.inspect({leg.step, parameters, leg.slab, inputs, result, worker}, monitor);
        efforts[step.name] = effort_of(step, result.run, leg.slab, load.range);
        handles[step.outputs.front()] = result.outputs.front();
        boxes[step.outputs.front()] = leg.slab.made;
        std::erase_if(handles,
                      [&](const auto& held) { return !route.needs(job_.plan, i, held.first); });
        inputs.clear();
        for (std::size_t k = 0; i + 1 == route.legs.size() && k < pass_.kept.size(); ++k) {
          const Handle kept =
              k > 0 ? result.outputs[k]
                    : cut_out(worker, result.outputs.front(), leg.slab.made, route.box);
          results.push_back(fetch_later ? ferried(lane, step, kept)
                                        : portions_of(worker.get(kept)));
        }
      });
    }
    return results;
  }

  /// `begun` is how much of the worker's slab is done, in indices.
  void advance(const Backend& worker, double begun, Index finished) {
    const std::scoped_lock lock(mutex_);
    begun_[&worker] = begun;
    finished_ += finished;
    auto done = static_cast<double>(finished_);
    for (const auto& [lane, part] : begun_) done += part;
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
  const Ends& ends_;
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

void Effort::add(const Effort& more) {
  seconds += more.seconds;
  for (const auto& [name, count] : more.counts) counts[name] += count;
  if (compiler.empty()) compiler = more.compiler;
}

void run_pass(const Job& job, const Pass& pass, const std::vector<Range>& ranges,
              const std::vector<WorkerSlot>& lanes, const Ends& ends, const Monitor& monitor) {
  PassRun(job, pass, ranges, ends, monitor).run(lanes);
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

}  // namespace lockstep::stream
