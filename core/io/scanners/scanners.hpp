#pragma once

#include "core/io/format.hpp"

// The files of lab CT scanners (docs/scanners.md).
namespace lockstep::io {

Format nikon_format();
Format bruker_format();
Format zeiss_format();

/// What a scanner's file says about its views. Files with the same `prefix` describe the same scan.
struct NamedViews {
  std::string prefix;
  bool found = false;  ///< At least one of them is there.
};

/// These throw InputError if the file is not such a scanner's.
NamedViews nikon_views(const Path& file);
NamedViews bruker_views(const Path& file);

/// The scanner's file that describes the scan in a folder, or an empty path. Throws InputError,
/// listing them, if there are several scans.
Path scanner_file_in(const Path& folder);

}  // namespace lockstep::io
