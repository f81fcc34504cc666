#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/execute/memory.hpp"

// Cutting a job into passes over slabs (docs/scale.md).
namespace lockstep::execute {

/// One sweep through the data, whose result is kept in a file.
struct Pass {
  enum class Input {
    as_it_is,
    picked,    ///< Its step reads `copied_input`, the part that it needs.
    mapped,    ///< Its step reads all of `copied_input`, on the CPU, from a mapped file.
    surveyed,  ///< It keeps nothing, and finds the parameters with which its step can be split.
    streamed,  ///< Its step reads and writes parts by its own method.
  };

  std::string key;  ///< The array that it computes or copies.
  Names kept;       ///< The names under which that, and a whole step's other outputs, are kept.
  std::vector<std::size_t> steps;
  std::optional<int> axis;  ///< A pass with no axis is one slab, and has at most one step.
  Shape picks;              ///< The only indices that it takes, one to a slab; empty for all.
  Index thickness = 1;
  std::optional<DType> type;  ///< The type to convert the kept array to.
  Input input = Input::as_it_is;

  /// How many indices it has to do.
  [[nodiscard]] Index length(const Job& job) const;
  [[nodiscard]] SlabPlan slab_plan(const Job& job, Range range) const;
  [[nodiscard]] ArraySpec spec_of(const Job& job, const std::string& name) const;

  /// Where a range of its indices lies in what is kept.
  [[nodiscard]] Box place_of(const ArraySpec& spec, Range range) const;
};

inline std::string copied_input(const Step& step) { return step.name + ".input.copy"; }

/// The passes of a job, in order. They keep the plan's targets; with none, they run every step.
/// Throws OutOfMemory, with what is needed, if some stage cannot be cut small enough.
std::vector<Pass> schedule(const Job& job, const Budget& budget);

/// The pass, in thinner slabs if a number that the job has learnt since, such as a tilt, widens
/// their overlap. Throws OutOfMemory as `schedule` does.
Pass refitted(const Job& job, const Budget& budget, const Pass& pass);

/// Whether a job that fits a GPU whole is still quicker in slabs, whose transfers overlap its
/// kernels: it moves gigabytes, can read them in parts, and would keep little in scratch. `room` is
/// the bytes that are free for that and the results.
bool gains_from_slabs(const Job& job, const Budget& budget, Index room);

}  // namespace lockstep::execute
