#pragma once

#include <cmath>
#include <memory>
#include <string>

#include "core/backend/host_backend.hpp"

// A backend written apart from the real ones: correct, but it sums backwards, fuses multiply and
// add, and convolves directly. For stages beyond tomography, the primitives and the plainest
// filters, it rounds the CPU's result in a higher precision. It can be given a defect in one kind
// of stage.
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
///   tight    memory runs out while it holds what a ferry brought
///   full, sink, sink-back   its ferries have no room, or crash it on the way in or out
///   slow     the stage takes 1.5 s, and reports its progress
///   busy     the stage computes for 1.5 s, and reports nothing
///   print     the stage writes to standard output
std::unique_ptr<Backend> make_reordered_backend(const std::string& defect = "");

/// A defect in how a stage computes.
struct Slip {
  bool border = false;
  bool angle = false;
};

void compute_reordered(HostTask& task, Slip slip);
void compute_reordered_primitive(HostTask& task, Slip slip);

/// Applies the fault `element`, `half` or `nan`.
void spoil(const std::string& fault, std::vector<Array>& outputs);

/// IEEE 754 total order.
template <class T>
bool precedes(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) {
    const auto side = [](T x) { return std::isnan(x) ? (std::signbit(x) ? -1 : 1) : 0; };
    return side(a) < side(b);
  }
  return a < b || (a == b && std::signbit(a) && !std::signbit(b));
}

/// The index of each position from -reach to n + reach, found by walking outwards; -1 for zero.
std::vector<Index> extended(Index n, Index reach, const std::string& border);

}  // namespace lockstep::test
