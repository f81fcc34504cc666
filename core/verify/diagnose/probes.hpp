#pragma once

#include "core/backend/worker/client.hpp"
#include "core/verify/diagnose/context.hpp"

// The experiments of a diagnosis. Each adds to the context's log and findings, and none alters the
// stage's code.
namespace lockstep::diagnose {

/// Tries repeated runs, and poison in one kind of memory at a time. Returns whether the stage is
/// wrong in the same way in every run on zeroed memory.
bool probe_memory(DiagnosisContext& context);

/// Repeats the stage thousands of times on the same memory.
void probe_rare_race(DiagnosisContext& context);

/// Tries the first calls of new processes and, with `compilers`, native code against the driver's
/// JIT, no optimisation, fast math and FMA contraction, all side by side.
void probe_in_new_processes(DiagnosisContext& context, bool steadily_wrong, bool compilers);
std::vector<DiagnosisContext::Branch> compiler_branches(const DiagnosisContext& context);

/// If an array exceeds 2^24 elements, or 2^31 elements or bytes, tries the stage just below that.
void probe_index_range(DiagnosisContext& context);

/// Tests whether the result is what another length of the rows would give.
void probe_strides(DiagnosisContext& context);

/// Names the pattern of the error where a fit or an experiment confirms it.
void look_at_error(DiagnosisContext& context);

/// What one of compute-sanitizer's tools made of a stage.
struct SanitizerRun {
  std::string tool;
  std::string found;    ///< Its first report, in one line.
  std::string trouble;  ///< Why the stage did not run to its end.
};

/// Runs the tools side by side; none if they cannot be used. An uninitialised read is harmless
/// unless poison has shown that its value is used, so `initcheck` is asked for only then.
std::vector<SanitizerRun> run_sanitizer(const std::string& backend, const StageCase& work,
                                        const WorkerOptions& options, bool initcheck);

/// Logs the runs, and adds what they found. Returns whether racecheck ran and found nothing.
bool read_sanitizer(DiagnosisContext& context, const std::vector<SanitizerRun>& runs);

/// Summarises a compute-sanitizer log in one line; empty if the tool found nothing.
std::string sanitizer_finding(const std::string& log);

}  // namespace lockstep::diagnose
