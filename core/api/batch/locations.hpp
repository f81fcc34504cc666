#pragma once

#include "core/api/batch/name_template.hpp"

// A location is what `--input` takes: a file, FILE:NAME, a folder, a glob of images or a sample.
namespace lockstep::batch {

/// The file, folder or glob of a location, without any :NAME. It is empty for a sample.
Path file_at(const std::string& location);

/// Whether a location leads to anything. Nothing is opened.
bool is_there(const std::string& location);

/// Each file and folder that a glob matches, in natural order and with the glob's :NAME, or else
/// the location itself. Throws InputError if a glob matches nothing.
Names matches_of(const std::string& location);

/// The locations in a text file, one on each line.
Names read_list(const Path& file);

/// The `name`, `folder` and `parent` of a location, for templates.
Fields fields_of(const std::string& location);

}  // namespace lockstep::batch
