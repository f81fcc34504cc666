#include "core/backend/host_backend.hpp"

#include <cstring>

#include "core/backend/host_inspection.hpp"
#include "core/backend/user/plugin.hpp"
#include "core/base/stopwatch.hpp"
#include "core/stage/solver.hpp"

namespace lockstep {
namespace {

struct HostArray : BackendArray {
  explicit HostArray(const Array& kept) : BackendArray(kept.spec()), array(kept) {}
  Array array;
};

}  // namespace

Handle HostBackend::put(const Array& array) { return std::make_shared<HostArray>(array); }

Array HostBackend::get(const Handle& handle) {
  return dynamic_cast<const HostArray&>(*handle).array;
}

Handle HostBackend::borrow(const ArraySpec& spec, const void* elements) {
  return put({spec, Memory::borrowed(elements, spec.bytes())});
}

std::shared_ptr<void> HostBackend::lend(Index bytes) {
  const auto memory = std::make_shared<Memory>(bytes);
  return {memory, memory->bytes().data()};
}

void HostBackend::deliver(const Handle& array, void* destination) {
  const Array made = get(array);
  if (const auto bytes = made.memory().bytes(); bytes.data() != destination)
    std::memmove(destination, bytes.data(), bytes.size());
}

CallResult HostBackend::run(const Call& call, const Handles& inputs, const Monitor& monitor) {
  return queue(call, inputs, {}, monitor);
}

QueuedResult HostBackend::queue(const Call& call, const Handles& inputs,
                                const Provisions& provisions, const Monitor& monitor) {
  if (is_made_of_phases(call)) return {run_solver(*this, call, inputs, monitor), {}};
  Arrays arrays;
  for (const auto& [name, handle] : inputs) arrays.emplace(name, get(handle));
  const HostResult done = call.program
                              ? user::run_host_plugin(call, arrays, monitor)
                              : run_built_in(call, arrays, provisions.destinations, monitor);
  QueuedResult result{{done, {}}, {}};
  for (const Array& output : done.outputs) result.outputs.push_back(put(output));
  return result;
}

HostResult HostBackend::run_built_in(const Call& call, const Arrays& inputs,
                                     const std::vector<void*>& destinations,
                                     const Monitor& monitor) {
  const StageDeclaration* stage = call.stage;
  if (!stage) throw Unavailable(info_.name + " has no stage " + call.kind);
  const BoundedWork bounded(*this);
  HostInspection inspection(call.checks);
  HostTask task{.call = call, .monitor = monitor};
  for (const auto& [name, array] : inputs) {
    DType type = array.spec().dtype;
    if (stage->converts(name)) type = in_precision(type, storage_of(call.precision));
    task.inputs.emplace(name, inspection.input(name, convert(array, type)));
  }
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    const ArraySpec& spec = call.outputs[i];
    task.outputs.push_back(
        i < destinations.size() && destinations[i]
            ? Array(spec, Memory::borrowed(destinations[i], spec.bytes()))
            : inspection.blank(stage->outputs.at(i).name, spec, &Checks::outputs));
  }
  const Stopwatch stopwatch;
  compute(task);
  return {{task.counts, stopwatch.seconds(), inspection.faults(), {}},
          inspection.release(task.outputs)};
}

}  // namespace lockstep
