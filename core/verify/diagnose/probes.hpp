#pragma once

#include "core/backend/worker/client.hpp"
#include "core/verify/diagnose/context.hpp"

// The experiments of a diagnosis. Each adds to the context's log and findings, and none alters the
// stage's code.
namespace lockstep::diagnose {

/// Tries repeated runs, second calls, and poison in one kind of memory at a time.
void probe_memory(DiagnosisContext& context);

/// Tries native code against the driver's JIT, optimisation levels, fast math and FMA contraction.
void probe_compilers(DiagnosisContext& context, const BackendOpener& open);

/// Runs compute-sanitizer's tools on `work`, which may be the stage on a smaller input. Returns
/// whether racecheck ran and found nothing.
bool probe_with_sanitizer(DiagnosisContext& context, const StageCase& work,
                          const WorkerOptions& options);

/// Summarises a compute-sanitizer log in one line; empty if the tool found nothing.
std::string sanitizer_finding(const std::string& log);

}  // namespace lockstep::diagnose
