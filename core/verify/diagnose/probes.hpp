#pragma once

#include "core/backend/worker/client.hpp"
#include "core/verify/diagnose/context.hpp"

// The experiments. Each adds to the lab's log and findings, and none alters the stage's code.
namespace lockstep::diagnose {

/// Repeats, second calls, and poison in one kind of memory at a time.
void probe_memory(DiagnosisContext& context);

/// Native code against the driver's JIT, optimisation levels, fast math and FMA contraction.
void probe_compilers(DiagnosisContext& context, const BackendOpener& open);

/// Runs compute-sanitizer's tools on `work`, which may be the stage on a smaller input. Returns
/// whether racecheck ran and found nothing.
bool probe_with_sanitizer(DiagnosisContext& context, const StageCase& work,
                          const WorkerOptions& options);

/// What one of its logs says, in a line; empty if it found nothing.
std::string sanitizer_finding(const std::string& log);

}  // namespace lockstep::diagnose
