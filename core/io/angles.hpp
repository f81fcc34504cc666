#pragma once

#include <string>
#include <vector>

#include "core/io/file.hpp"
#include "core/pipeline/pipeline.hpp"

// Angles as radians. A `unit` given here wins over the file's.
namespace lockstep::io {

std::vector<double> read_angles(const StoredArray& array, const std::string& unit);

/// `count` angles from the input's start to its stop.
std::vector<double> angle_range(const InputDefinition& input, Index count);

}  // namespace lockstep::io
