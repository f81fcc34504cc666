#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/verify/compare/report.hpp"

// These functions draw the HTML report's figures, as markup that needs no other file.
namespace lockstep {

/// A function that encodes rows of red, green and blue as the bytes of a PNG file.
using PngEncoder =
    std::function<std::string(const std::vector<std::uint8_t>& rgb, Index height, Index width)>;

/// Plots each stage's relative error, and the drift, on a logarithmic scale.
std::string error_chart(const Report& report);

/// Draws the reference, the result and their difference.
std::string snapshot_figures(const Snapshot& snapshot, const Wording& wording,
                             const PngEncoder& encode);

}  // namespace lockstep
