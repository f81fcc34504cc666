#pragma once

#include "core/verify/compare/report.hpp"

namespace lockstep {

/// Writes JUnit XML with a suite for each backend and a case for each stage. A divergence is a
/// failure; a stage that crashed or could not be judged is an error.
std::string report_junit(const Reports& reports, const std::string& title);

}  // namespace lockstep
