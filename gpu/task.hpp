#pragma once

#include <string>
#include <vector>

#include "core/stage/backend.hpp"
#include "core/stopwatch.hpp"
#include "gpu/fft.hpp"
#include "gpu/inspection.hpp"

namespace lockstep::gpu {

struct DeviceArray : Resident {
  DeviceArray(const ArraySpec& array_spec, DeviceMemory elements)
      : Resident(array_spec), memory(std::move(elements)) {}

  DeviceMemory memory;
};

inline const DeviceMemory& memory_of(const Handle& handle) {
  return dynamic_cast<const DeviceArray&>(*handle).memory;
}

/// An array's elements in a float or complex type; the same memory if they have that type.
DeviceMemory converted(const DeviceMemory& memory, const ArraySpec& spec, DType dtype);

/// A call as a stage on the GPU sees it.
class Task {
 public:
  Task(const Call& call, const Handles& inputs, const Monitor& monitor, FftPlans& plans);

  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] const Parameters& parameters() const { return call_.parameters; }
  [[nodiscard]] FftPlans& plans() const { return plans_; }
  [[nodiscard]] bool has(const std::string& name) const { return inputs_.contains(name); }
  [[nodiscard]] const ArraySpec& spec(const std::string& name = "input") const {
    return inputs_.at(name).spec;
  }

  /// An input's elements: as they are if they have type T, otherwise converted.
  template <class T>
  const T* input(const std::string& name = "input") {
    return static_cast<const T*>(input_as(name, dtype_of<T>()));
  }

  const void* input_as(const std::string& name, DType dtype);

  /// Uninitialised: the stage must write every element.
  [[nodiscard]] void* output_memory(std::size_t index = 0) const {
    return outputs_[index]->memory.get();
  }

  /// Likewise; T is the type of a complex output's parts.
  template <class T>
  [[nodiscard]] T* output(std::size_t index = 0) const {
    if (part_of(call_.outputs.at(index).dtype) != dtype_of<T>()) {
      throw Unavailable(call_.kind + " does not run in that precision on the GPU");
    }
    return static_cast<T*>(output_memory(index));
  }

  /// One of the stage's declared counters, starting from zero.
  Tally* tally(const std::string& name);

  /// Waits for the work so far, then reports it. Long stages call this between launches.
  void progress(Index done, Index total) const;

  /// Waits for the work, and gives the outputs and counts.
  CallResult finish();

 private:
  static constexpr Index most_tallies = 8;

  const Call& call_;
  const Monitor& monitor_;
  FftPlans& plans_;
  Inspection inspection_;
  Stopwatch stopwatch_;
  std::map<std::string, DeviceArray> inputs_;
  std::vector<std::shared_ptr<DeviceArray>> outputs_;
  std::vector<DeviceMemory> converted_;
  Names tally_names_;
  DeviceBuffer<Tally> tallies_{most_tallies};
};

struct Implementation {
  std::string name;
  void (*run)(Task&);
};

}  // namespace lockstep::gpu
