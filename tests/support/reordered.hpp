#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/backend/host_backend.hpp"

// The test backend, "reordered", which can be given a defect in one kind of stage.
//
// For the stages of reordered_kinds() it has code of its own, which is correct but rounds
// differently: it sums backwards, fuses multiply and add, and convolves directly. For every other
// stage it runs the CPU reference, in a higher precision unless the stage is exact, and rounds the
// result. Agreement with the reference then says nothing about the stage's code.
namespace lockstep::test {

/// `defect` is empty, KIND:FAULT, or for a solver's steps from the Nth on KIND@N:FAULT, where FAULT
/// is
///   element  one element of the first output is off by 1% of the largest
///   half     the outputs are rounded to half precision
///   nan      one element is NaN, or 0 among integers
///   border   the stage treats its border wrongly
///   angle    the stage drops its last view, or the last element of a sum
///   crash, hang, memory, error   the stage fails in that way
///   small    it claims a GPU, whose memory runs out on more than two rows
///   tight    memory runs out while it holds an array from a staging buffer
///   full, sink, sink-back   its staging buffers have no room, or crash it on upload or download
///   slow     the stage takes 1.5 s, and reports its progress
///   busy     the stage computes for 1.5 s, and reports nothing
///   print    the stage writes to standard output
std::unique_ptr<Backend> make_reordered_backend(const std::string& defect = "");

/// The kinds that have code of their own: parallel-beam CT, three filters and the primitives.
Names reordered_kinds();

/// Whether a call runs that code. The filters have it only for images, and `gaussian` only for
/// finite values.
bool has_own_code(const std::string& kind, const Parameters& parameters, const Array& input);

/// The faults `border` and `angle`, which lie in how a stage computes.
struct Defects {
  bool border = false;
  bool angle = false;
};

using ReorderedStage = std::function<void(HostTask&, Defects)>;
using ReorderedStages = std::map<std::string, ReorderedStage>;

/// A stage that calls the first member function for a float32 input, and the second for float64.
template <class Float, class Double>
ReorderedStage in_input_type(void (Float::*in_float)(), void (Double::*in_double)()) {
  return [=](HostTask& task, Defects defects) {
    if (part_of(task.input().spec().dtype) == DType::float32) {
      (Float(task, defects).*in_float)();
    } else {
      (Double(task, defects).*in_double)();
    }
  };
}

/// The code of parallel-beam CT and the filters, and that of the primitives, by kind.
ReorderedStages reordered_imaging();
ReorderedStages reordered_primitives();

/// Applies the fault `element`, `half` or `nan`.
void spoil(const std::string& fault, std::vector<Array>& outputs);

/// Whether a comes before b in IEEE 754 total order.
template <class T>
bool precedes(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) {
    const auto side = [](T x) { return std::isnan(x) ? (std::signbit(x) ? -1 : 1) : 0; };
    return side(a) < side(b);
  }
  return a < b || (a == b && std::signbit(a) && !std::signbit(b));
}

/// The index that a border gives each position from -reach to n + reach, or -1 where it gives 0.
std::vector<Index> extended(Index n, Index reach, const std::string& border);

}  // namespace lockstep::test
