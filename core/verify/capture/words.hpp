#pragma once

#include "core/verify/capture/capture.hpp"
#include "core/verify/compare/report.hpp"

// How reports speak of a capture's steps.
namespace lockstep::capture {

/// A kernel's name without what changes with the toolkit: the versions and architectures in the
/// namespaces of Thrust and CUB, and the hashes in those of a file.
std::string stable_name(const std::string& name);

/// The same without namespaces and template arguments.
std::string short_name(const std::string& name);

/// A launch's short name, or "upload", "download", "copy" or "fill".
std::string name_of(const Step& step);

/// Returns text such as "launch 137 (row_sums)" or "download 12".
std::string mention(const Step& step);

/// Returns text such as "argument 2" or "the variable finished".
std::string buffer_words(const std::string& label);

/// A report's line for a step, which has yet to be judged.
StageReport report_on(const Step& step);

/// A report's last line, for a run that has not agreed though none of its steps diverged.
StageReport report_on_end(const std::string& reason);

/// Gives a step's report the verdict `failed`, if the step crashed, hung or was refused.
bool note_failure(const Step& step, StageReport& report);

/// The sentences that count the launches that were judged, and give the reasons for the others.
Names coverage_notes(const LaunchCounts& counts, const char* verb = "judged");

/// Says how the program ended, if not well, and what went wrong in the watcher.
Names ending_notes(const Capture& capture, const std::string& whose);

/// What an `unjudged` or `unreplayable` reason means.
std::string reason_words(const std::string& reason);

/// All that is known of one launch.
std::string launch_text(const Step& step);

/// A table of all steps.
std::string steps_text(const Capture& capture);

}  // namespace lockstep::capture
