#include "gpu/task.hpp"

#include <algorithm>
#include <array>

#include "gpu/convert.hpp"

namespace lockstep::gpu {

Task::Task(const Call& call, Handles inputs, const Monitor& monitor, FftPlans& plans)
    : call_(call), inputs_(std::move(inputs)), monitor_(monitor), plans_(plans) {
  for (const ArraySpec& spec : call.outputs)
    outputs_.push_back(std::make_shared<DeviceArray>(spec));
  check(cudaMemsetAsync(tallies_.data(), 0, most_tallies * sizeof(Tally), cudaStreamPerThread),
        "clearing counters");
}

const void* Task::input_as(const std::string& name, DType dtype) {
  const auto& array = dynamic_cast<const DeviceArray&>(*inputs_.at(name));
  if (array.spec.dtype == dtype) return array.memory.get();
  void* copy = converted_.emplace_back(allocate(array.spec.as(dtype).bytes())).get();
  convert(array.memory.get(), array.spec.dtype, copy, dtype, array.spec.size());
  return copy;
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
  CallResult result{.outputs = {outputs_.begin(), outputs_.end()}};
  for (std::size_t i = 0; i < tally_names_.size(); ++i) {
    result.counts[tally_names_[i]] = static_cast<Index>(totals[i]);
  }
  return result;
}

}  // namespace lockstep::gpu
