#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/verify/capture/capture.hpp"

// Where in a program's source its steps come from.
namespace lockstep::capture {

/// Asks addr2line for the functions and lines of a capture's stacks, while its binaries are still
/// those that ran. Returns the manifest's "sites".
nlohmann::json find_sites(const Path& folder);

Stack stack_of(const nlohmann::json& frames, const std::string& python,
               const nlohmann::json& sites);

/// The innermost call of the program's own, as in "solver.cu:42 (step)"; empty if none is known.
std::string site_of(const Step& step);

/// Where a launch's kernel is defined; empty if that is not known.
std::string definition_of(const Step& step);

/// The whole stack, a line for each call.
Names stack_lines(const Step& step);

}  // namespace lockstep::capture
