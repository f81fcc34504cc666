#pragma once

#include "core/diagnose/lab.hpp"
#include "core/worker/client.hpp"

// The experiments. Each adds to the lab's log and findings, and none alters the stage's code.
namespace lockstep::diagnose {

/// Repeats, second calls, and poison in one kind of memory at a time.
void probe_memory(Lab& lab);

/// Native code against the driver's JIT, optimisation levels, fast math and FMA contraction.
void probe_compilers(Lab& lab, const BackendOpener& open);

/// Runs compute-sanitizer's tools on `work`, which may be the stage on a smaller input. Returns
/// whether racecheck ran and found nothing.
bool probe_with_sanitizer(Lab& lab, const StageCase& work, const WorkerOptions& options);

/// What one of its logs says, in a line; empty if it found nothing.
std::string sanitizer_finding(const std::string& log);

}  // namespace lockstep::diagnose
