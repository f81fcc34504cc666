#pragma once

#include "core/io/file.hpp"

// Putting finished files in the place of earlier ones, which keep their owner and mode as with cp.
// These throw InputError with the cause alone.
namespace lockstep::io {

/// A new name in that folder, for something that is not finished.
Path hidden_in(const Path& folder);

/// Makes an empty file that is to become `target`. If that exists it may be private, and so is
/// this.
Path create_hidden_for(const Path& target);

/// Gives a file the owner, group, mode and access list of another. Returns whether it may.
bool take_permissions(const Path& file, const Path& model);

/// By a rename. Where that would lose the owner or cannot be done, as of another user's file or a
/// mount point, the bytes are copied over it.
void replace_file(const Path& hidden, const Path& target);

/// Makes an empty folder for what is to be in `target`: inside that if it exists, as it may be a
/// mount point, or be in a folder that cannot be written.
Path create_hidden_folder_for(const Path& target);

/// Moves such a folder's files into place, and removes the `outdated` ones. The target folder
/// itself stays. If a move fails, the earlier files are put back.
void replace_files(const Path& hidden, const Path& target, const std::vector<Path>& outdated);

}  // namespace lockstep::io
