#pragma once

#include <optional>

#include "core/io/file.hpp"

namespace lockstep::io {

/// Opens the files of a folder or a glob as a scan with its flats, darks and angles
/// (docs/files.md). Returns nothing if their names do not show a scan.
std::optional<FileContents> open_scan_folder(const Path& path, const Path& folder,
                                             const std::vector<Path>& files,
                                             const std::string& named);

/// Whether the names in a folder and in its subfolders show a scan, or several.
bool holds_scan(const Path& folder);

}  // namespace lockstep::io
