#pragma once

#include <string>
#include <vector>

#include "core/base/stopwatch.hpp"
#include "core/stage/backend.hpp"
#include "gpu/array/dense/library.hpp"
#include "gpu/array/fft.hpp"
#include "gpu/array/real_array.hpp"
#include "gpu/array/vectors.hpp"
#include "gpu/base/progress.hpp"
#include "gpu/stage/chosen_input.hpp"
#include "gpu/stage/guest.hpp"
#include "gpu/stage/inspection.hpp"

namespace lockstep::gpu {

struct DeviceArray : BackendArray {
  DeviceArray(const ArraySpec& array_spec, DeviceMemory elements)
      : BackendArray(array_spec), memory(std::move(elements)) {}

  DeviceMemory memory;
  mutable bool known_without_nan = false;  ///< A solver searches its input once, not in each step.
};

inline const DeviceMemory& memory_of(const Handle& handle) {
  return dynamic_cast<const DeviceArray&>(*handle).memory;
}

/// An array's elements in a float or complex type; the same memory if they have that type.
DeviceMemory converted(const DeviceMemory& memory, const ArraySpec& spec, DType dtype);

/// What a backend keeps from call to call.
struct BackendResources {
  Backend& backend;
  Installation installation;
  bool waits = true;  ///< Every call waits for its work, as in a worker.
  FftPlans plans;
  std::unique_ptr<DenseLibrary> dense;
  std::shared_ptr<PinnedBlocks> pinned = std::make_shared<PinnedBlocks>();
};

/// Whether memory is aligned as kernels take their arrays to be.
inline bool is_aligned(const void* memory) {
  return reinterpret_cast<std::uintptr_t>(memory) % 64 == 0;
}

/// A call as a stage on the GPU sees it.
class Task {
 public:
  Task(const Call& call, const Handles& inputs, const Monitor& monitor, BackendResources& resources,
       const Provisions* provisions = nullptr);

  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] const Parameters& parameters() const { return call_.parameters; }
  [[nodiscard]] FftPlans& plans() const { return resources_.plans; }
  [[nodiscard]] InputSpecs specs() const;
  [[nodiscard]] bool waits() const { return resources_.waits; }

  /// What `make` gives, which a prepared call keeps for the calls after it. It must not depend on
  /// the first input's values.
  template <class Make>
  auto prepared(Make make) {
    using Value = decltype(make());
    Prepared* slot = provisions_ ? provisions_->prepared : nullptr;
    if (!slot) return make();
    const std::scoped_lock lock(slot->mutex);
    if (!slot->value) {
      const LastingScratch lasting;
      const auto value = std::make_shared<const Value>(make());
      synchronize();  // Later calls may be on other streams.
      slot->value = value;
    }
    return *std::static_pointer_cast<const Value>(slot->value);
  }

  /// The first input as the backend holds it, which outlives the task.
  [[nodiscard]] const DeviceArray& held_input() const {
    return dynamic_cast<const DeviceArray&>(*first_input_);
  }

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

  /// An input's real elements, or the parts of its complex ones. `complex` makes a real input
  /// complex.
  template <class T>
  const T* parts(const std::string& name, bool complex = false) {
    return static_cast<const T*>(input_as(
        name, complex ? complex_of(dtype_of<T>()) : in_precision(spec(name).dtype, dtype_of<T>())));
  }

  /// Gives the stage other elements for its first input. They must outlive the task's work. With
  /// `may_wait`, a stage that needs the choice made waits for it, where it would else make a copy.
  template <class T>
  void replace_input(const ChosenInput<T>& elements, bool may_wait) {
    may_wait_for_choice_ = may_wait;
    replacement_ = {elements.usual, elements.other, elements.takes_other};
    inputs_.at("input").spec.dtype = dtype_of<T>();
  }

  /// The first input, for a kernel that can follow a choice itself, which spares a copy.
  template <class T>
  ChosenInput<T> chosen_input() {
    if (!replacement_) return {input<T>()};
    return {static_cast<const T*>(replacement_->usual), static_cast<const T*>(replacement_->other),
            replacement_->takes_other};
  }

  /// A scalar input. It waits for the device.
  double number(const std::string& name) { return fetch(input<double>(name)); }

  [[nodiscard]] const ArraySpec& output_spec(std::string_view name) const {
    return call_.outputs[output_index(call_, name)];
  }

  /// How many real numbers an output holds.
  [[nodiscard]] Index parts_in(std::string_view output) const {
    const ArraySpec& wanted = output_spec(output);
    return wanted.size() * (is_complex(wanted.dtype) ? 2 : 1);
  }

  /// Where to write an output's parts as T, whatever its precision.
  template <class T>
  T* result(std::string_view name) {
    return static_cast<T*>(result_as(name, dtype_of<T>()));
  }

  /// Writes a real output from the host.
  void set(std::string_view name, const std::vector<double>& values);

  /// Writes a step's residual, from the squared norms of a difference and of its scale.
  void set_residual(const DeviceBuffer<Totals>& squares) const {
    store_root_of_ratio(squares, output_memory(outputs_.size() - 1), call_.outputs.back().dtype);
  }

  /// Makes an output a copy of an input.
  void pass_on(const std::string& input, std::string_view output);

  void clear_outputs() const;

  /// Loads cuBLAS and cuSOLVER when they are first needed.
  DenseLibrary& dense();

  /// Makes a call of cuBLAS or cuSOLVER that may take minutes and cannot report, and waits for it.
  void run_long_call(const std::function<void(DenseLibrary&)>& work);

  /// The progress of a kernel that does `work` operations for each element.
  [[nodiscard]] LaunchProgress launch_progress(Index work) const {
    return {work, std::bind_front(&Task::long_progress, this)};
  }

  /// An output's memory is uninitialised: the stage must write every element.
  [[nodiscard]] void* output_memory(std::size_t index = 0) const {
    return outputs_[index]->memory.get();
  }

  /// An output's elements, or the parts of its complex ones, which must have type T.
  template <class T>
  [[nodiscard]] T* output(std::size_t index = 0) const {
    if (part_of(call_.outputs.at(index).dtype) != dtype_of<T>()) {
      throw Unavailable(call_.kind + " does not run in that precision on the GPU");
    }
    return static_cast<T*>(output_memory(index));
  }

  /// One of the stage's declared counters, starting from zero.
  Tally* tally(const std::string& name);

  /// Sets one of the stage's declared counters from the host.
  void count(const std::string& name, Index value) { counts_[name] = value; }

  /// Reports the work so far, which a worker first waits for. Stages call this between launches.
  void progress(Index done, Index total) const;
  /// The same after about a second of work. A guest waits too, so that it can be cancelled.
  void long_progress(Index done, Index total) const;

  /// Gives the outputs and counts.
  QueuedResult finish();

 private:
  static constexpr Index most_tallies = 8;

  void* result_as(std::string_view name, DType part);

  const Call& call_;
  const Monitor& monitor_;
  BackendResources& resources_;
  const Provisions* provisions_;
  Handle first_input_;
  bool used_dense_ = false;
  std::optional<ChosenInput<void>> replacement_;
  bool may_wait_for_choice_ = false;
  Inspection inspection_;
  Stopwatch stopwatch_;
  std::map<std::string, DeviceArray> inputs_;
  std::vector<std::shared_ptr<DeviceArray>> outputs_;
  std::vector<DeviceMemory> converted_;
  struct Pending {
    std::size_t output;
    DType type;
    DeviceMemory memory;
  };
  std::vector<Pending> pending_;  ///< Results that are yet to be converted.
  Counts counts_;
  Names tally_names_;
  DeviceBuffer<Tally> tallies_{most_tallies};
};

/// Calls `work` with a zero of the task's working type.
template <class F>
void with_precision(const Task& task, F work) {
  with_real_type(storage_of(task.call().precision), work);
}

inline RealArray real_array_of(Task& task, const std::string& name, DType type) {
  return {task.input_as(name, type), type, task.spec(name).size()};
}

}  // namespace lockstep::gpu
