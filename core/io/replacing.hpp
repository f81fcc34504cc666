#pragma once

#include "core/io/file.hpp"

// These functions put finished files in the place of earlier ones, keeping the owner and mode as cp
// does. They throw InputError with only the cause, not the path.
namespace lockstep::io {

/// A new hidden name in that folder, for an unfinished file or folder.
Path hidden_in(const Path& folder);

/// Creates an empty hidden file that is to become `target`. If the target exists it may be private,
/// so only the owner can read the new file.
Path create_hidden_for(const Path& target);

/// Removes the hidden files and folders that a killed program has left for `target`.
void remove_hidden_for(const Path& target);

/// Gives a file the owner, group, mode and access list of another. Returns false if it could not
/// set the owner and the group.
bool take_permissions(const Path& file, const Path& model);

/// Renames `hidden` to `target`. If that would lose the owner or is impossible, as for another
/// user's file or a mount point, the bytes are copied over the target instead.
void replace_file(const Path& hidden, const Path& target);

/// Creates an empty hidden folder for the files that are to go in `target`. It is inside the target
/// if that exists, since the target may be a mount point or lie in a read-only folder.
Path create_hidden_folder_for(const Path& target);

/// Moves a hidden folder's files into `target`, and removes the `outdated` ones. An existing target
/// folder itself stays. If a move fails, the earlier files are put back.
void replace_files(const Path& hidden, const Path& target, const std::vector<Path>& outdated);

/// Creates an empty hidden folder that is to become the folder `target`, beside it.
Path create_hidden_store_for(const Path& target);

/// Renames the folder `hidden` to `target`, and removes any earlier one. If that fails, the earlier
/// one is put back.
void replace_store(const Path& hidden, const Path& target);

}  // namespace lockstep::io
