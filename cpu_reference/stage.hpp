#pragma once

#include <cmath>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "core/backend/host_backend.hpp"
#include "core/backend/host_inspection.hpp"
#include "core/base/parallel.hpp"

namespace lockstep::cpu {

/// The type in which arrays of the working type T are stored.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, float>, float, double>;

/// The type for tables and coordinates: at least double.
template <class T>
using Wide = std::common_type_t<T, double>;

/// Calls `f` with a zero of the task's working type.
template <class F>
void with_precision(const HostTask& task, F&& f) {
  if (task.call.precision == Precision::float32) return f(0.0F);
  if (task.call.precision == Precision::float64) return f(0.0);
  return f(0.0L);
}

/// Calls `f` with a zero of the task's working type, or of double if that is wider.
template <class F>
void with_wide_precision(const HostTask& task, F&& f) {
  return task.call.precision == Precision::extended ? f(0.0L) : f(0.0);
}

template <class T>
T finite_or_zero(T value) {
  return std::isfinite(value) ? value : 0;
}

/// Makes an output a copy of an input.
inline void pass_on(HostTask& task, const std::string& input, std::string_view output) {
  copy_elements(task.inputs.at(input), task.output(output));
}

inline void start_from_zero(HostTask& task) {
  for (const Array& output : task.outputs) fill_with(output, 0);
}

using StageFunction = void (*)(HostTask&);

/// The three functions of an iterative stage (core/stage/solver.hpp).
struct SolverPhases {
  StageFunction start;
  StageFunction step;
  StageFunction finish;
};

}  // namespace lockstep::cpu
