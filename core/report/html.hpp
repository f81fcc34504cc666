#pragma once

#include "core/report/figures.hpp"

namespace lockstep {

/// One page that holds its own pictures, and runs no script.
std::string report_html(const Reports& reports, const std::string& title, const PngEncoder& encode);

}  // namespace lockstep
