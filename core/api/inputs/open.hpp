#pragma once

#include "core/io/file.hpp"

namespace lockstep::io {

/// Opens FILE, FILE:NAME, a folder or a glob of images, or sample:NAME. A relative path starts from
/// `folder`. A path that exists as written takes priority over the other forms.
FileContents open_data(const std::string& location, const Path& folder = {},
                       const std::string& dataset = "");

/// Opens the main array at a location, with its axes as the file stores them.
Source open_array(const std::string& location);

}  // namespace lockstep::io
