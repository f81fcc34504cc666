#pragma once

#include "core/io/file.hpp"

namespace lockstep::io {

/// Opens FILE, FILE:NAME, a folder or a glob of images, or sample:NAME, with a relative path taken
/// from `folder`. A path that exists as written wins.
FileContents open_data(const std::string& location, const Path& folder = {},
                       const std::string& dataset = "");

/// The array that a location means, as its file has it.
Source open_array(const std::string& location);

}  // namespace lockstep::io
