#pragma once

#include "core/verify/capture/capture.hpp"
#include "core/verify/compare/report.hpp"

namespace lockstep::capture {

/// The report of `check`. It has a line for each kernel's first launch with each cause, and one for
/// the kernel's sound launches.
Report check_report(const Capture& capture, bool pictures);

/// What `check` found in one launch; nothing if it was not judged.
std::optional<StageReport> check_line(const Capture& capture, const Step& launch);

/// The report of `check` for a terminal, which has the findings and the counts alone.
std::string check_text(const Report& report);

}  // namespace lockstep::capture
