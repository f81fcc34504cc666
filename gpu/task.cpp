#include "gpu/task.hpp"

#include <algorithm>
#include <array>

#include "gpu/convert.hpp"

namespace lockstep::gpu {

DeviceMemory converted(const DeviceMemory& memory, const ArraySpec& spec, DType dtype) {
  if (spec.dtype == dtype) return memory;
  DeviceMemory copy = allocate(spec.as(dtype).bytes());
  convert(memory.get(), spec.dtype, copy.get(), dtype, spec.size());
  return copy;
}

Task::Task(const Call& call, const Handles& inputs, const Monitor& monitor, FftPlans& plans)
    : call_(call), monitor_(monitor), plans_(plans), inspection_(call.checks) {
  for (const auto& [name, handle] : inputs) {
    inputs_.try_emplace(name, handle->spec,
                        inspection_.input(name, memory_of(handle), handle->spec.bytes()));
  }
  const std::vector<Port>& ports = find_stage(call.kind).outputs;
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    const ArraySpec& spec = call.outputs[i];
    outputs_.push_back(std::make_shared<DeviceArray>(
        spec, inspection_.blank(ports.at(i).name, spec.bytes(), &Checks::outputs)));
  }
  check(cudaMemsetAsync(tallies_.data(), 0, most_tallies * sizeof(Tally), cudaStreamPerThread),
        "clearing counters");
  inspection_.poison_shared_memory();
  if (call.checks) synchronize();
  stopwatch_ = {};
}

const void* Task::input_as(const std::string& name, DType dtype) {
  const DeviceArray& array = inputs_.at(name);
  if (array.spec.dtype == dtype) return array.memory.get();
  return converted_
      .emplace_back(inspection_.input(name, converted(array.memory, array.spec, dtype),
                                      array.spec.as(dtype).bytes()))
      .get();
}

Tally* Task::tally(const std::string& name) {
  const Index slot = std::ranges::find(tally_names_, name) - tally_names_.begin();
  if (slot == most_tallies) throw std::logic_error(call_.kind + " has too many counters");
  if (slot == std::ssize(tally_names_)) tally_names_.push_back(name);
  return tallies_.data() + slot;
}

void Task::progress(Index done, Index total) const {
  synchronize();
  monitor_.report(static_cast<double>(done) / static_cast<double>(total));
}

CallResult Task::finish() {
  std::array<Tally, most_tallies> totals{};
  copy_to_host(totals.data(), tallies_.data(), sizeof totals);
  CallResult result{{.seconds = stopwatch_.seconds()}, {outputs_.begin(), outputs_.end()}};
  for (std::size_t i = 0; i < tally_names_.size(); ++i) {
    result.counts[tally_names_[i]] = static_cast<Index>(totals[i]);
  }
  result.faults = inspection_.faults();
  return result;
}

}  // namespace lockstep::gpu
