#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/verify/compare/report.hpp"

// The pictures of the HTML report, as markup that needs no other file.
namespace lockstep {

/// Makes a PNG file's bytes from rows of red, green and blue.
using PngEncoder =
    std::function<std::string(const std::vector<std::uint8_t>& rgb, Index height, Index width)>;

/// Each stage's relative error, and the drift, on a logarithmic scale.
std::string error_chart(const Report& report);

/// The reference, the result and their difference.
std::string snapshot_figures(const Snapshot& snapshot, const Wording& wording,
                             const PngEncoder& encode);

}  // namespace lockstep
