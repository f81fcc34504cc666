#pragma once

#include <string>
#include <vector>

#include "core/io/file.hpp"

// Reads a list of angles, in radians. A `unit` that is not empty overrides the file's.
namespace lockstep::io {

std::vector<double> read_angles(const StoredArray& array, const std::string& unit);

std::vector<double> in_radians(std::vector<double> angles, const std::string& unit);

}  // namespace lockstep::io
