#pragma once

#include <memory>
#include <string>

#include "core/stage/host_backend.hpp"

// A backend written apart from the real ones: correct, but it sums backwards, fuses multiply and
// add, and convolves directly. It can be given a defect in one kind of stage.
namespace lockstep::test {

/// `defect` is empty, or KIND:FAULT, where FAULT is
///   element  one element of the first output is off by 1% of the largest
///   half     the outputs are rounded to half precision
///   nan      one element is NaN
///   border   the stage treats its border wrongly
///   angle    the stage drops its last view
///   crash, hang, memory, error   the stage fails in that way
///   slow     the stage takes 1.5 s, and reports its progress
///   print    the stage writes to standard output
std::unique_ptr<Backend> make_reordered_backend(const std::string& defect = "");

struct Fault {
  bool border = false;
  bool angle = false;
};

void compute_reordered(HostTask& task, Fault fault);

}  // namespace lockstep::test
