#include "gpu/stage/task.hpp"

#include <algorithm>
#include <utility>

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
           BackendResources& resources, const Provisions* provisions)
    : call_(call),
      monitor_(monitor),
      resources_(resources),
      provisions_(provisions),
      first_input_(inputs.contains("input") ? inputs.at("input") : nullptr),
      inspection_(call.checks) {
  resources.plans.drop_if_many();
  for (const auto& [name, handle] : inputs) {
    inputs_.try_emplace(name, handle->spec,
                        inspection_.input(name, memory_of(handle), handle->spec.bytes()));
  }
  const std::vector<Port>& ports = call.stage->outputs;
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    const ArraySpec& spec = call.outputs[i];
    void* given =
        provisions && i < provisions->destinations.size() ? provisions->destinations[i] : nullptr;
    outputs_.push_back(std::make_shared<DeviceArray>(
        spec, given && is_aligned(given)
                  ? DeviceMemory(DeviceMemory(), given)
                  : inspection_.blank(ports.at(i).name, spec.bytes(), &Checks::outputs)));
  }
  if (!call.stage->counters.empty()) clear(tallies_.data(), most_tallies * sizeof(Tally));
  if (call.checks) synchronize();
  inspection_.poison_shared_memory();
  stopwatch_ = {};
}

const void* Task::input_as(const std::string& name, DType dtype) {
  DeviceArray& array = inputs_.at(name);
  if (replacement_ && name == "input") {
    converted_.push_back(array.memory);
    with_real_type(array.spec.dtype, [&]<class T>(T) {
      const ChosenInput<T> chosen{static_cast<const T*>(replacement_->usual),
                                  static_cast<const T*>(replacement_->other),
                                  replacement_->takes_other};
      const T* elements = may_wait_for_choice_
                              ? (fetch(chosen.takes_other) == 0 ? chosen.usual : chosen.other)
                              : settle(chosen, array.spec.size());
      array.memory = DeviceMemory(array.memory, const_cast<T*>(elements));
    });
    replacement_.reset();
  }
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
    reinterpret_cast<decltype(&lockstep_open_dense)>(
        module_symbol("dense", "lockstep_open_dense", resources_.installation))(
        {stream(), allocate}, resources_.dense);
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

void Task::long_progress(Index done, Index total) const {
  synchronize();
  progress(done, total);
}

void Task::progress(Index done, Index total) const {
  if (waits()) synchronize();
  monitor_.report(static_cast<double>(done) / static_cast<double>(total));
}

QueuedResult Task::finish() {
  for (const auto& [index, type, memory] : pending_)
    convert(memory.get(), type, output_memory(index), call_.outputs[index].dtype,
            call_.outputs[index].size());
  if (waits()) synchronize();
  QueuedResult result{{{.counts = counts_}, {outputs_.begin(), outputs_.end()}}, {}};
  if (!tally_names_.empty()) {
    static_assert(most_tallies * sizeof(Tally) == PinnedBlocks::block_bytes);
    const std::shared_ptr<void> totals = resources_.pinned->take();
    check(cudaMemcpyAsync(totals.get(), tallies_.data(), PinnedBlocks::block_bytes,
                          cudaMemcpyDeviceToHost, stream()),
          "counting");
    result.late_counts = [totals, names = tally_names_, known = counts_] {
      Counts counts = known;
      for (std::size_t i = 0; i < names.size(); ++i)
        counts[names[i]] = static_cast<Index>(static_cast<const Tally*>(totals.get())[i]);
      return counts;
    };
  }
  if (result.late_counts && !provisions_) {
    synchronize();
    result.counts = std::exchange(result.late_counts, {})();
  }
  result.seconds = stopwatch_.seconds();
  if (used_dense_) result.compiler = resources_.dense->versions();
  result.faults = inspection_.faults();
  return result;
}

}  // namespace lockstep::gpu
