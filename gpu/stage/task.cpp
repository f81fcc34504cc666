#include "gpu/stage/task.hpp"

#include <algorithm>
#include <array>

#include "core/backend/module.hpp"
#include "gpu/array/convert.hpp"

namespace lockstep::gpu {

DeviceMemory converted(const DeviceMemory& memory, const ArraySpec& spec, DType dtype) {
  if (spec.dtype == dtype) return memory;
  DeviceMemory copy = allocate(spec.as(dtype).bytes());
  convert(memory.get(), spec.dtype, copy.get(), dtype, spec.size());
  return copy;
}

Task::Task(const Call& call, const Handles& inputs, const Monitor& monitor,
           BackendResources& resources)
    : call_(call), monitor_(monitor), resources_(resources), inspection_(call.checks) {
  resources.plans.drop_if_many();
  for (const auto& [name, handle] : inputs) {
    inputs_.try_emplace(name, handle->spec,
                        inspection_.input(name, memory_of(handle), handle->spec.bytes()));
  }
  const std::vector<Port>& ports = call.stage->outputs;
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    const ArraySpec& spec = call.outputs[i];
    outputs_.push_back(std::make_shared<DeviceArray>(
        spec, inspection_.blank(ports.at(i).name, spec.bytes(), &Checks::outputs)));
  }
  if (!call.stage->counters.empty()) clear(tallies_.data(), most_tallies * sizeof(Tally));
  if (call.checks) synchronize();
  inspection_.poison_shared_memory();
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

InputSpecs Task::specs() const {
  InputSpecs all;
  for (const auto& [name, array] : inputs_) all.emplace(name, array.spec);
  return all;
}

void* Task::result_as(std::string_view name, DType part) {
  const std::size_t index = output_index(call_, name);
  const ArraySpec wanted = call_.outputs[index].as(in_precision(call_.outputs[index].dtype, part));
  if (wanted.dtype == call_.outputs[index].dtype) return output_memory(index);
  return pending_.emplace_back(Pending{index, wanted.dtype, allocate_scratch(wanted.bytes())})
      .memory.get();
}

void Task::set(std::string_view name, const std::vector<double>& values) {
  with_real_type(output_spec(name).dtype, [&]<class T>(T) {
    const std::vector<T> rounded(values.begin(), values.end());
    copy_to_device(result<T>(name), rounded.data(), output_spec(name).bytes());
  });
}

void Task::pass_on(const std::string& input, std::string_view output) {
  const ArraySpec& wanted = output_spec(output);
  copy_on_device(output_memory(output_index(call_, output)), input_as(input, wanted.dtype),
                 wanted.bytes());
}

void Task::clear_outputs() const {
  for (const auto& array : outputs_) clear(array->memory.get(), array->spec.bytes());
}

DenseLibrary& Task::dense() {
  if (!resources_.dense)
    reinterpret_cast<decltype(&lockstep_open_dense)>(module_symbol("dense", "lockstep_open_dense"))(
        resources_.dense);
  used_dense_ = true;
  return *resources_.dense;
}

void Task::run_long_call(const std::function<void(DenseLibrary&)>& work) {
  synchronize();  // A kernel of ours that hangs must do so in silence.
  const BoundedWork bounded(resources_.backend);
  work(dense());
  synchronize();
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
  for (const auto& [index, type, memory] : pending_)
    convert(memory.get(), type, output_memory(index), call_.outputs[index].dtype,
            call_.outputs[index].size());
  synchronize();
  if (!tally_names_.empty()) copy_to_host(totals.data(), tallies_.data(), sizeof totals);
  CallResult result{{.counts = counts_, .seconds = stopwatch_.seconds()},
                    {outputs_.begin(), outputs_.end()}};
  for (std::size_t i = 0; i < tally_names_.size(); ++i) {
    result.counts[tally_names_[i]] = static_cast<Index>(totals[i]);
  }
  if (used_dense_) result.compiler = resources_.dense->versions();
  result.faults = inspection_.faults();
  return result;
}

}  // namespace lockstep::gpu
