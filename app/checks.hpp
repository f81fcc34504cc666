#pragma once

#include <functional>
#include <stop_token>

#include "app/arguments.hpp"

// The commands that check a backend or a result.
namespace lockstep {

inline constexpr const char* cpu_hint =
    "The GPU was not checked. --backend cpu compares the two CPU precisions instead.";

/// With a missing GPU, its workers throw Unavailable with the `hint`.
CompareOptions compare_options(const Arguments& arguments, const std::string& backend,
                               const std::stop_token& stop, const std::string& hint);

ExitStatus compare(const Arguments& arguments, const std::stop_token& stop);
ExitStatus find_cause(const Arguments& arguments, const std::stop_token& stop);
ExitStatus test_self(const Arguments& arguments, const std::stop_token& stop);

ExitStatus record(const Arguments& arguments, const std::stop_token& stop);
ExitStatus verify(const Arguments& arguments, const std::stop_token& stop);
ExitStatus difference(const Arguments& arguments, const std::stop_token& stop);

}  // namespace lockstep
