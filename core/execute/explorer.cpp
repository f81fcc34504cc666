#include "core/execute/explorer.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/backend/worker/client.hpp"

namespace lockstep::explore {

class Explorer::Request {
 public:
  Request(Explorer& explorer, const Survey& survey, const Observer& observer)
      : explorer_(explorer), cache_(explorer.cache), survey_(survey), observer_(observer) {}

  /// At least the box.
  Cache::Entry value(const std::string& key, std::optional<Box> box) {
    monitor_.check();
    if (!is_planned(key)) box.reset();
    if (Cache::Entry held = cache_.find(name_of(key), box)) return held;
    const Step* step = survey_.maker(key);
    return step ? compute(*step, key, box) : read(key, box);
  }

  Piece fetch(const Cache::Entry& held) {
    if (!held->array) transfer(*held, [&] { held->array = backend().get(held->handle); });
    return {held->array.value_or(Array()), held->whole, held->box};
  }

 private:
  static constexpr Index small = Index{1} << 28;

  Backend& backend() {
    explorer_.backend(monitor_);
    return *explorer_.backend_;
  }

  std::string name_of(const std::string& key) {
    if (survey_.maker(key) && explorer_.name_.empty()) backend();
    return fmt::format("{} {}", survey_.prints.at(key), survey_.maker(key) ? explorer_.name_ : "");
  }

  /// Whether its shape is known before it is computed.
  bool is_planned(const std::string& key) {
    const Step* step = survey_.maker(key);
    if (!step) return true;
    if (const auto known = planned_.find(key); known != planned_.end()) return known->second;
    return planned_[key] = std::ranges::none_of(step->declaration->outputs, &Port::open_ended) &&
                           std::ranges::all_of(step->inputs, [&](const auto& input) {
                             return is_planned(input.second);
                           });
  }

  void transfer(const Held& held, const std::function<void()>& move) {
    constexpr Index brief = Index{1} << 26;
    held.bytes() <= brief ? move() : explorer_.or_kill(monitor_, move);
  }

  Cache::Entry read(const std::string& key, const std::optional<Box>& wanted) {
    // A file that is compressed or in frames is read almost whole for any one row.
    const Source& source = survey_.plan.sources.at(key);
    const bool whole = !wanted || source.spec.bytes() <= std::min(small, cache_.limit() / 4);
    const Box box = whole ? whole_box(source.spec) : *wanted;
    return cache_.add({name_of(key), source.spec, box, nullptr,
                       source.read_box(box, observer_.begin(step_, "reading " + key, 0, 0))});
  }

  Cache::Entry cut(const Cache::Entry& held, const std::optional<Box>& box) {
    if (!box || held->box == *box) return held;
    return cache_.add({held->name, held->whole, *box, nullptr, fetch(held).cut(*box)});
  }

  Cache::Entry sent(const std::string& key, const std::optional<Box>& box) {
    Cache::Entry held = cut(value(key, box), box);
    if (!held->handle) transfer(*held, [&] { held->handle = backend().put(fetch(held).array); });
    return held;
  }

  /// What the step reads of its input, if that is a small part of much; otherwise null.
  Handle picked(const Step& step, const Parameters& parameters) {
    const std::string& key = step.inputs.at("input");
    const ArraySpec& spec = survey_.plan.specs.at(key);
    if (spec.bytes() <= std::min(small, cache_.limit() / 4) || !is_planned(key)) return nullptr;
    const auto picks = step.declaration->derive(survey_.plan.inputs_of(step), parameters).picks;
    if (!picks || 4 * std::ssize(picks->indices) > spec.extent(picks->axis)) return nullptr;
    Box box = whole_box(spec);
    Stack stack({"pick", std::ssize(picks->indices)});
    for (const Index index : picks->indices) {
      box[picks->axis] = {index, index + 1};
      stack.add(fetch(value(key, box)).cut(box));
    }
    std::vector<int> order(spec.rank() + 1);
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin(), order.begin() + 1, order.begin() + picks->axis + 1);
    const Array all = transpose(stack.array(), order);
    return backend().put({picks->of(spec).as(all.spec().dtype), all.memory()});
  }

  Cache::Entry compute(const Step& step, const std::string& key, const std::optional<Box>& box) {
    const std::size_t index = &step - survey_.plan.steps.data();
    std::map<std::string, double> scalars;
    for (const auto& [parameter, from] : step.references)
      scalars[from] = fetch(value(from, std::nullopt)).array.at(0);
    Parameters parameters;
    in_stage(step, explorer_.name_, [&] {
      parameters = step.resolve([&](const std::string& from) { return scalars.at(from); });
    });
    std::optional<Slab> slab;
    if (box && key == step.outputs.front())
      slab = slab_for(*step.declaration, survey_.plan.inputs_of(step), parameters, *box);
    if (slab && slab->is_whole()) slab.reset();

    Handles inputs;
    for (const auto& [port, from] : step.inputs) {
      step_ = index;
      if (port == "input") inputs[port] = picked(step, parameters);
      if (!inputs[port])
        inputs[port] =
            sent(from, slab ? std::optional(slab->inputs.at(port)) : std::nullopt)->handle;
    }
    step.check_backend(backend().info());
    StepResult result;
    in_stage(step, explorer_.name_, [&] {
      result = run_step(step, inputs, parameters, backend(),
                        observer_.begin(index, "on " + explorer_.name_), slab ? &*slab : nullptr);
    });
    if (explorer_.on_stage) explorer_.on_stage(result.run, survey_.prints.at(step.name), !slab);
    return slab ? keep_slab(key, result.outputs.front(), *slab) : keep_all(step, key, result);
  }

  Cache::Entry keep_slab(const std::string& key, const Handle& output, const Slab& slab) {
    const Held held{name_of(key), slab.output.as(output->spec.dtype), slab.made, output};
    return slab.made == slab.valid ? cache_.add(held)
                                   : cut(std::make_shared<Held>(held), slab.valid);
  }

  Cache::Entry keep_all(const Step& step, const std::string& key, const StepResult& result) {
    Cache::Entry wanted;
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      const ArraySpec& spec = result.outputs[i]->spec;
      const Cache::Entry held = cache_.add({name_of(step.outputs[i]), spec, whole_box(spec),
                                            result.outputs[i], result.run.outputs[i]});
      if (step.outputs[i] == key) wanted = held;
    }
    return wanted;
  }

  Explorer& explorer_;
  Cache& cache_;
  const Survey& survey_;
  const Observer& observer_;
  Monitor monitor_{observer_.stop};
  std::size_t step_ = 0;  ///< The one whose input is being read.
  std::map<std::string, bool> planned_;
};

Explorer::Explorer(Surveyor::Opener open_inputs, Index cache_bytes, double timeout)
    : survey(std::move(open_inputs)), timeout_(timeout), cache(cache_bytes) {}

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
    const WorkerOptions options{timeout_, kill_.get_token()};
    DefaultBackend started = name_.empty() ? start_default_worker(options)
                                           : DefaultBackend{start_worker(name_, options)};
    monitor.check();
    if (name_.empty()) why_not_cuda_ = started.why_not_cuda;
    backend_ = std::move(started.backend);
    name_ = backend_->info().name;
  });
  return backend_->info();
}

Piece Explorer::get(const Survey& planned, const std::string& key, const std::optional<Box>& box,
                    const Observer& observer) {
  Piece piece;
  serve(planned, observer, [&](Request& request) {
    const Cache::Entry held = request.value(key, box);
    piece = request.fetch(held);
    // A slice to look at is seldom read again, and a GPU is slow to find fresh memory for the next.
    if (!piece.is_whole()) held->handle.reset();
  });
  return piece;
}

void Explorer::compute(const Survey& planned, const std::string& key, const Observer& observer) {
  serve(planned, observer, [&](Request& request) { request.value(key, std::nullopt); });
}

void Explorer::serve(const Survey& planned, const Observer& observer,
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

}  // namespace lockstep::explore
