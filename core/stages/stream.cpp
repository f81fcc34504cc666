#include "core/stages/stream.hpp"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <optional>

#include "core/array/source.hpp"
#include "core/base/parallel.hpp"
#include "core/stage/solver.hpp"
#include "core/stages/run_call.hpp"

namespace lockstep {
namespace {

Index line_bytes(const ArraySpec& spec) {
  return size_of(spec.dtype) * (spec.rank() == 0 ? 1 : spec.extent(-1));
}

StagingBuffer::Visitor by_lines(const ArraySpec& spec, const StreamWorker::LineVisitor& visit) {
  const Index length = line_bytes(spec);
  if (length > StagingBuffer::slot_bytes)
    throw InputError("the lines of " + describe(spec) + " are too long to be streamed");
  return [length, &visit](Index first, const Memory& part) {
    for (Index at = 0; at < std::ssize(part.bytes()); at += length)
      visit((first + at) / length, &part.bytes()[at]);
  };
}

void visit_lines(const Array& array, const StreamWorker::LineVisitor& visit) {
  const Index length = line_bytes(array.spec());
  parallel_ranges(array.spec().bytes() / length, 1 + (1 << 16) / length, {}, [&](Range lines) {
    for (Index line = lines.from; line < lines.to; ++line)
      visit(line, &array.memory().bytes()[line * length]);
  });
}

/// Passes values from one thread to another, one at a time, until either of them closes it.
template <class Value>
class Mailbox {
 public:
  /// Returns false if the box is closed instead.
  bool wait_until_empty() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !value_ || closed_; });
    return !closed_;
  }

  void put(Value value) {
    change([&] { value_ = std::move(value); });
  }

  /// The value, which stays in the box until `clear`; nothing if the box is closed and empty.
  std::optional<Value> peek() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return value_ || closed_; });
    return value_;
  }

  void clear() {
    change([&] { value_.reset(); });
  }

  /// The box is closed when the result is destroyed.
  [[nodiscard]] std::shared_ptr<void> closer() {
    return {nullptr, [this](void*) { change([&] { closed_ = true; }); }};
  }

 private:
  void change(const std::function<void()>& how) {
    const std::scoped_lock lock(mutex_);
    how();
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Value> value_;
  bool closed_ = false;
};

}  // namespace

Handle StreamWorker::put(const ArraySpec& spec, const LineVisitor& fill) const {
  if (upload) return upload->put(spec, line_bytes(spec), by_lines(spec, fill), {});
  const Array array(spec);
  visit_lines(array, fill);
  return backend.put(array);
}

void StreamWorker::get(const Handle& array, const LineVisitor& take) const {
  if (!download) return visit_lines(backend.get(array), take);
  download->get(array, line_bytes(array->spec), by_lines(array->spec, take), {});
}

Handle StreamWorker::blank(const ArraySpec& spec) const {
  return upload ? upload->make(spec) : backend.put(Array(spec));
}

void StreamWorker::overlap(Index count, const std::function<Handles(Index)>& send,
                           const std::function<Handle(Index, const Handles&)>& compute,
                           const std::function<void(Index, const Handle&)>& take) const {
  if (!upload) {
    for (Index i = 0; i < count; ++i) {
      if (const Handle result = compute(i, send(i))) take(i, result);
    }
    return;
  }
  Mailbox<Handles> sent;
  Mailbox<std::pair<Index, Handle>> computed;
  // Each thread serves all the items, since a new one would have to start its own OpenMP team.
  std::future<void> sending = std::async(std::launch::async, [&] {
    const auto closer = sent.closer();
    for (Index i = 0; i < count && sent.wait_until_empty(); ++i) sent.put(send(i));
  });
  std::future<void> taking;
  {
    const auto stop_sending = sent.closer();
    const auto stop_taking = computed.closer();
    taking = std::async(std::launch::async, [&] {
      const auto closer = computed.closer();
      while (auto result = computed.peek()) {
        take(result->first, result->second);
        result.reset();
        computed.clear();
      }
    });
    for (Index i = 0; i < count; ++i) {
      const std::optional<Handles> inputs = sent.peek();
      if (!inputs) break;
      sent.clear();
      const Handle result = compute(i, *inputs);
      if (!result) continue;
      if (!computed.wait_until_empty()) break;
      computed.put({i, result});
    }
  }
  sending.get();
  taking.get();
}

std::vector<Handle> StreamedCall::run(const StreamWorker& worker, const StageDeclaration& kind,
                                      const Handles& part, const Parameters& given) const {
  monitor.check();
  InputSpecs specs;
  for (const auto& [port, handle] : part) specs[port] = handle->spec;
  const Call call = make_call(kind, specs, kind.with_defaults(given), precision);
  return run_call(worker.backend, call, part, {monitor.stop}).outputs;
}

std::vector<Array> StreamedCall::run(const StageDeclaration& kind, const Arrays& part,
                                     const Parameters& given) const {
  monitor.check();
  const Call call = make_call(kind, specs_of(part), kind.with_defaults(given), precision);
  return run_on(workers.front().backend, call, part, {monitor.stop}).outputs;
}

void StreamedCall::share(Index count,
                         const std::function<void(const StreamWorker&, Range)>& work) const {
  const Index sharers = std::min(count, std::ssize(workers));
  const auto do_share = [&](Index i) {
    work(workers[i], {count * i / sharers, count * (i + 1) / sharers});
  };
  std::vector<std::future<void>> others;
  for (Index i = 1; i < sharers; ++i) others.push_back(std::async(std::launch::async, do_share, i));
  if (sharers > 0) do_share(0);
  for (std::future<void>& other : others) other.get();
}

void StreamedCall::iterate(const Monitor& progress, const std::function<double(Index)>& step) {
  SolverDriver driver(stage, inputs.at("input"), parameters);
  std::map<std::string, double> no_state;
  driver.advance(no_state, {}, std::identity());
  while (driver.phase() != Phase::finish) {
    if (progress.on_status) progress.on_status(driver.status());
    progress.report(driver.fraction());
    driver.advance(no_state, {step(driver.iteration())}, std::identity());
  }
  write(outputs.size() - 1, whole_box(outputs.back()), driver.residuals(outputs.back()));
  counts["unconverged"] = driver.converged() ? 0 : driver.iteration();
}

std::vector<Box> StreamedCall::parts_of(const ArraySpec& spec, Index bytes_each) const {
  return consecutive_boxes(spec, host_room / bytes_each * size_of(spec.dtype));
}

Index StreamedCall::thread_scratch(Index busy) const {
  if (std::ranges::all_of(workers, &StreamWorker::upload)) return 0;
  return stage.derive(inputs, parameters).scratch.per_thread * std::min(busy, thread_count());
}

Array reshaped(const Array& array, const Shape& shape) {
  return {{array.spec().dtype, unnamed_axes(shape), {}}, array.memory()};
}

Index offset_of(const ArraySpec& spec, const Box& box) {
  Index offset = 0;
  for (int axis = 0; axis < spec.rank(); ++axis) offset += box[axis].from * spec.stride(axis);
  return offset;
}

}  // namespace lockstep
