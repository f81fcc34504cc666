#pragma once

#include "core/io/file.hpp"

namespace lockstep::io {

/// Whether a path's last part has *, ? or [.
bool is_glob(const Path& path);

bool holds_images(const Path& folder);

/// A folder of images, or those that a glob matches, as one array (docs/files.md).
FileContents open_series(const Path& path, const std::string& named);

}  // namespace lockstep::io
