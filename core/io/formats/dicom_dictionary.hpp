#pragma once

#include <filesystem>

namespace lockstep::io::dicom {

/// Names a dictionary of tags that is loaded before the first file, for an installation that brings
/// its own DCMTK. It must be called before any thread reads a file.
void use_dictionary(const std::filesystem::path& file);

}  // namespace lockstep::io::dicom
