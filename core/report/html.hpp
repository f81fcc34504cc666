#pragma once

#include "core/report/figures.hpp"

namespace lockstep {

/// Writes a report as one HTML page that embeds its pictures and runs no script.
std::string report_html(const Reports& reports, const std::string& title, const PngEncoder& encode);

}  // namespace lockstep
