#pragma once

#include "core/io/file.hpp"

namespace lockstep::io {

/// Whether a path's last component has *, ? or [.
bool is_glob(const Path& path);

bool holds_images(const Path& folder);

/// Opens a folder of images, or the files that a glob matches, as one array or as a scan
/// (docs/files.md).
FileContents open_series(const Path& path, const std::string& named);

}  // namespace lockstep::io
