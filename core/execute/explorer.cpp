#include "core/execute/explorer.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "core/backend/worker/client.hpp"
#include "core/execute/run_job.hpp"

namespace lockstep::execute {

class Explorer::Request {
 public:
  Request(Explorer& explorer, const PartialPlan& partial_plan, const Observer& observer)
      : explorer_(explorer),
        cache_(explorer.cache),
        partial_plan_(partial_plan),
        observer_(observer) {}

  /// Gives at least the box.
  Cache::Entry value(const std::string& key, std::optional<Box> box) {
    monitor_.check();
    if (!is_planned(key) || box == whole_box(partial_plan_.plan.specs.at(key))) box.reset();
    if (Cache::Entry held = cache_.find(name_of(key), box)) return held;
    const Step* step = partial_plan_.maker(key);
    return step ? compute(*step, key, box) : read(key, box);
  }

  Piece fetch(const Cache::Entry& held) {
    if (!held->array) transfer(*held, [&] { held->array = backend().get(held->handle); });
    return {held->array.value_or(Array()), held->whole, held->box};
  }

  /// Whether the box, and each scalar that it depends on, can be computed within the budget.
  bool fits(const Job& job, const std::string& key, Box box, const Budget& budget) {
    const Step* step = partial_plan_.maker(key);
    if (const auto picks = step ? picks_of(*step, step->parameters) : std::nullopt) {
      const std::string& input = step->inputs.at("input");
      (box = whole_box(job.plan.specs.at(input)))[picks->axis] = {0, std::ssize(picks->indices)};
      return fits(job, input, box, budget);
    }
    const std::string& first = step ? step->outputs.front() : key;
    const SlabPlan slab = job.trace(first, first == key ? box : whole_box(job.plan.specs.at(first)),
                                    [](const auto&...) { return true; });
    for (const SlabStep& part : slab.steps) {
      for (const auto& [parameter, from] : job.plan.steps[part.step].references) {
        if (!fits(job, from, whole_box(job.plan.specs.at(from)), budget)) return false;
      }
    }
    return budget.holds(estimate_memory(job, slab), false);
  }

 private:
  static constexpr Index small = Index{1} << 28;

  Backend& backend() {
    explorer_.backend(monitor_);
    return *explorer_.backend_;
  }

  std::string name_of(const std::string& key) {
    if (partial_plan_.maker(key) && explorer_.name_.empty()) backend();
    return fmt::format("{} {}", partial_plan_.fingerprints.at(key),
                       partial_plan_.maker(key) ? explorer_.name_ : "");
  }

  /// Whether its shape is known before it is computed.
  bool is_planned(const std::string& key) {
    const Step* step = partial_plan_.maker(key);
    if (!step) return true;
    if (const auto known = planned_.find(key); known != planned_.end()) return known->second;
    return planned_[key] = std::ranges::none_of(step->declaration->outputs, &Port::open_ended) &&
                           std::ranges::all_of(step->inputs, [&](const auto& input) {
                             return is_planned(input.second);
                           });
  }

  void transfer(const CacheEntry& held, const std::function<void()>& move) {
    constexpr Index brief = Index{1} << 26;
    held.bytes() <= brief ? move() : explorer_.or_kill(monitor_, move);
  }

  Cache::Entry read(const std::string& key, const std::optional<Box>& wanted) {
    // A file that is compressed or in frames is read almost whole for any one row.
    const Source& source = partial_plan_.plan.sources.at(key);
    const bool whole = !wanted || source.spec.bytes() <= std::min(small, cache_.limit() / 4);
    const Box box = whole ? whole_box(source.spec) : *wanted;
    return cache_.add({name_of(key), source.spec, box, nullptr,
                       source.read_box(box, observer_.begin(step_, "reading " + key, 0, 0))});
  }

  /// Has the worker hold at least the box. Of an array on the host, only the box is sent.
  BackendPiece sent(const std::string& key, const Box& box) {
    Cache::Entry held = value(key, box);
    if (!held->handle && is_planned(key) && held->box != box)
      held = cache_.add({held->name, held->whole, box, nullptr, fetch(held).cut(box)});
    if (!held->handle) transfer(*held, [&] { held->handle = backend().put(fetch(held).array); });
    return {held->handle, held->box};
  }

  /// The indices that the step reads of its input, if they are at most half of it.
  std::optional<Picks> picks_of(const Step& step, const Parameters& parameters) {
    const std::string& key = step.inputs.at("input");
    const ArraySpec& spec = partial_plan_.plan.specs.at(key);
    if (!is_planned(key)) return std::nullopt;
    const auto picks =
        step.declaration->derive(partial_plan_.plan.inputs_of(step), parameters).picks;
    return picks && 2 * std::ssize(picks->indices) <= spec.extent(picks->axis) ? picks
                                                                               : std::nullopt;
  }

  const Parameters& parameters_of(const Step& step) {
    if (const auto known = parameters_.find(step.name); known != parameters_.end())
      return known->second;
    std::map<std::string, double> scalars;
    for (const auto& [parameter, from] : step.references)
      scalars[from] = fetch(value(from, std::nullopt)).array.at(0);
    in_stage(step, explorer_.name_, [&] {
      parameters_[step.name] =
          step.resolve([&](const std::string& from) { return scalars.at(from); });
    });
    return parameters_.at(step.name);
  }

  /// Whether a step's first output is best made in the slab that wants it, and not on its own.
  bool joins(const Step& step, const Box& wanted, const SlabPlan& below) {
    const std::string& key = step.outputs.front();
    return !cache_.find(name_of(key), is_planned(key) ? std::optional(wanted) : std::nullopt) &&
           std::none_of(step.outputs.begin() + 1, step.outputs.end(),
                        [&](const auto& other) { return below.reads.contains(other); }) &&
           !picks_of(step, parameters_of(step));
  }

  /// A plan's specs lack the attributes that come from a stage's result, such as a found centre.
  InputSpecs inputs_of(const Step& step) {
    InputSpecs inputs = partial_plan_.plan.inputs_of(step);
    const auto main = step.inputs.find("input");
    const Step* maker = main == step.inputs.end() ? nullptr : partial_plan_.maker(main->second);
    if (maker && maker->outputs.front() == main->second) {
      inputs.at("input").attributes =
          maker->declaration->derive(inputs_of(*maker), parameters_of(*maker))
              .outputs[0]
              .attributes;
    }
    return inputs;
  }

  Slab slab_of(const Step& step, const Box& wanted) {
    const std::string& key = step.outputs.front();
    if (!is_planned(key) || wanted == whole_box(partial_plan_.plan.specs.at(key))) return {};
    const Slab slab = slab_for(*step.declaration, inputs_of(step), parameters_of(step), wanted);
    return slab.is_whole() ? Slab() : slab;
  }

  Cache::Entry compute(const Step& last, const std::string& key, const std::optional<Box>& box) {
    const Plan& plan = partial_plan_.plan;
    const std::string& first = last.outputs.front();
    const std::optional<Picks> picks = picks_of(last, parameters_of(last));
    const SlabPlan slab = trace(
        plan, first, box && key == first && !picks ? *box : whole_box(plan.specs.at(first)),
        [&](std::size_t index, const Box& wanted, const SlabPlan& below) -> std::optional<Slab> {
          const Step& step = plan.steps[index];
          if (&step != &last && (picks || !joins(step, wanted, below))) return std::nullopt;
          step.check_backend(backend().info());
          return slab_of(step, wanted);
        });
    std::map<std::string, BackendPiece> reads;
    for (const auto& [from, wanted] : slab.reads) {
      step_ = slab.steps.front().step;
      reads[from] =
          picks && from == last.inputs.at("input") ? send_picks(from, *picks) : sent(from, wanted);
    }
    Cache::Entry result;
    run_slab(
        plan, slab, backend(),
        {[&](const std::string& from, std::size_t /*step*/) { return std::move(reads.at(from)); },
         [&](std::size_t index) { return parameters_of(plan.steps[index]); },
         [&](std::size_t index) { return observer_.begin(index, "on " + explorer_.name_); },
         [&](const StepEvent& event, const Monitor& /*monitor*/) { result = keep(event, key); }});
    return result;
  }

  BackendPiece send_picks(const std::string& key, const Picks& picks) {
    const Source source{partial_plan_.plan.specs.at(key), [&](const Box& box, const Monitor&) {
                          return fetch(value(key, box)).cut(box);
                        }};
    return {backend().put(read_picks(source, picks, monitor_)), {}};
  }

  /// Caches a step's outputs, and returns the entry of `key` if that is one of them.
  Cache::Entry keep(const StepEvent& event, const std::string& key) {
    const Step& step = partial_plan_.plan.steps[event.step];
    const Slab& slab = event.slab;
    if (explorer_.on_stage)
      explorer_.on_stage(event.run, partial_plan_.fingerprints.at(step.name), slab.is_whole());
    if (!slab.is_whole()) {
      const Handle valid = cut_out(event.backend, event.outputs.front(), slab.made, slab.valid);
      return cache_.add(
          {name_of(step.outputs.front()), slab.output.as(valid->spec.dtype), slab.valid, valid});
    }
    Cache::Entry wanted;
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      const ArraySpec& spec = event.outputs[i]->spec;
      const Cache::Entry held = cache_.add({name_of(step.outputs[i]), spec, whole_box(spec),
                                            event.outputs[i], event.run.outputs[i]});
      if (step.outputs[i] == key) wanted = held;
    }
    return wanted;
  }

  Explorer& explorer_;
  Cache& cache_;
  const PartialPlan& partial_plan_;
  const Observer& observer_;
  Monitor monitor_{observer_.stop};
  std::size_t step_ = 0;  ///< The step whose input is being read.
  std::map<std::string, bool> planned_;
  std::map<std::string, Parameters> parameters_;  ///< The key is a stage's id.
};

Explorer::Explorer(Planner::Opener open_inputs, Index cache_bytes, WorkerOptions options)
    : partial_plan(std::move(open_inputs)), options_(std::move(options)), cache(cache_bytes) {}

void Explorer::use(const std::string& name) {
  if (name.empty() || name == name_) return;
  stop_worker();
  name_ = name;
}

void Explorer::stop_worker() {
  cache.drop_handles();
  backend_.reset();
}

void Explorer::or_kill(const Monitor& monitor, const std::function<void()>& work) {
  const std::stop_callback on_stop(monitor.stop,
                                   [source = kill_]() mutable { source.request_stop(); });
  work();
  monitor.check();
}

const BackendInfo& Explorer::backend(const Monitor& monitor) {
  if (backend_) return backend_->info();
  kill_ = {};
  or_kill(monitor, [&] {
    WorkerOptions options = options_;
    options.stop = kill_.get_token();
    DefaultBackend started = name_.empty() ? start_default_worker(options)
                                           : DefaultBackend{start_worker(name_, options)};
    monitor.check();
    if (name_.empty()) why_not_cuda_ = started.why_not_cuda;
    backend_ = std::move(started.backend);
    name_ = backend_->info().name;
  });
  return backend_->info();
}

Piece Explorer::get(const PartialPlan& planned, const std::string& key,
                    const std::optional<Box>& box, const Observer& observer) {
  Piece piece;
  serve(planned, observer, [&](Request& request) {
    const Cache::Entry held = request.value(key, box);
    piece = request.fetch(held);
    // A slice to look at is seldom read again, and a GPU is slow to find fresh memory for the next.
    if (!piece.is_whole()) held->handle.reset();
  });
  return piece;
}

Source Explorer::get_within(const MemoryLimit& limit, const PartialPlan& planned,
                            const std::string& key, const std::optional<Box>& box,
                            const Observer& observer) {
  const Box wanted = box.value_or(whole_box(planned.plan.specs.at(key)));

  if (!planned.maker(key)) return crop(planned.plan.sources.at(key), wanted);
  std::optional<Source> streamed;
  serve(planned, observer, [&](Request& request) {
    backend({observer.stop});
    const Communicator alone;
    const WorkerPool pool({backend_}, limit, alone);
    const Plan plan = planned.plan_for(key);
    if (request.fits(Job(plan, pool.info().precision), key, wanted, pool.budget)) return;
    WorkerOptions options = options_;
    options.stop = observer.stop;
    io::Outputs none;
    const JobResult result = run_job(
        {.plan = plan, .start_cpu = std::bind_front(start_worker, "cpu", options)}, pool, none,
        observer_of(observer.begin(planned.maker(key) - planned.plan.steps.data(), "in slabs")),
        [&](const StageRun& stage) {
          if (on_stage) on_stage(stage, planned.fingerprints.at(stage.id), true);
        });
    // The copy of the result keeps its scratch alive.
    streamed = {result.results.front().spec, [result](const Box& part, const Monitor& monitor) {
                  return result.results.front().read_box(part, monitor);
                }};
  });
  // An open-ended output has another shape than was planned.
  const auto wanted_of = [&](const ArraySpec& whole) {
    Box actual = whole_box(whole);
    for (int axis = 0; axis < whole.rank(); ++axis) {
      if (wanted[axis].size() == planned.plan.specs.at(key).extent(axis)) continue;
      if (wanted[axis].to > whole.extent(axis))
        throw InputError(key + " is only " + describe(whole));
      actual[axis] = wanted[axis];
    }
    return actual;
  };
  if (streamed) return crop(*streamed, wanted_of(streamed->spec));
  const Piece piece = get(planned, key, wanted, observer);
  return source_of(piece.cut(wanted_of(piece.whole)));
}

void Explorer::compute(const PartialPlan& planned, const std::string& key,
                       const Observer& observer) {
  serve(planned, observer, [&](Request& request) { request.value(key, std::nullopt); });
}

void Explorer::serve(const PartialPlan& planned, const Observer& observer,
                     const std::function<void(Request&)>& work) {
  const auto attempt = [&] {
    if (backend_ && (kill_.stop_requested() || !backend_->is_alive())) stop_worker();
    try {
      Request request(*this, planned, observer);
      work(request);
    } catch (const StageFailure&) {
      stop_worker();  // An illegal address spoils a CUDA process for good.
      throw;
    }
  };
  try {
    attempt();
  } catch (const OutOfMemory&) {
    if (cache.bytes() == 0) throw;
    cache.clear();
    attempt();
  }
}

}  // namespace lockstep::execute
