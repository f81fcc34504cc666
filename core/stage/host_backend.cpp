#include "core/stage/host_backend.hpp"

#include "core/stopwatch.hpp"

namespace lockstep {
namespace {

struct HostResident : Resident {
  explicit HostResident(const Array& kept) : Resident(kept.spec()), array(kept) {}
  Array array;
};

}  // namespace

Handle HostBackend::put(const Array& array) { return std::make_shared<HostResident>(array); }

Array HostBackend::get(const Handle& handle) {
  return dynamic_cast<const HostResident&>(*handle).array;
}

CallResult HostBackend::run(const Call& call, const Handles& inputs, const Monitor& monitor) {
  const Stopwatch stopwatch;
  HostTask task{.call = call, .monitor = monitor};
  for (const auto& [name, handle] : inputs) {
    task.inputs.emplace(name, convert(get(handle), storage_of(call.precision)));
  }
  for (const ArraySpec& spec : call.outputs) task.outputs.emplace_back(spec);
  compute(task);
  CallResult result{.counts = task.counts, .seconds = stopwatch.seconds()};
  for (const Array& output : task.outputs) result.outputs.push_back(put(output));
  return result;
}

}  // namespace lockstep
