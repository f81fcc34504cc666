#pragma once

#include "core/verify/capture/capture.hpp"

namespace lockstep::capture {

/// A kernel's parameters, with the types that its symbol gives.
Signature signature_of(const Kernel& kernel);

/// A number's bits as text that TOML reads back, such as "0.5" or "-3".
std::string number_text(std::uint64_t bits, DType type);

/// The arguments that a launch's symbol says are numbers, by their places from 1.
std::map<Index, std::string> number_arguments(const Step& step);

/// Whether two launches had the same arguments and variables, apart from addresses and handles.
bool have_same_numbers(const Step& good, const Step& bad);

/// A sentence for each number that two launches of a kernel were given differently.
Names changed_arguments(const Step& good, const Step& bad);

}  // namespace lockstep::capture
