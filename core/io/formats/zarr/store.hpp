#pragma once

#include "core/io/format.hpp"

// A Zarr store is a folder that counts as one file. These functions are all that the rest of
// Lockstep sees of it.
namespace lockstep::io::zarr {

/// Whether the folder has the metadata of a Zarr group or array.
bool has_metadata(const Path& folder);

/// Whether the path is a folder that is to be opened as a store, by its metadata or, if it holds no
/// images, by its name.
bool is_store(const Path& path);

/// Throws InputError unless the folder is empty, or is a store that holds nothing else.
void require_replaceable(const Path& folder);

FileContents open_store(const Path& store, const std::string& dataset);

/// Fills an empty folder with a store of Zarr's version 2 or 3. Messages call it `shown`.
void write_store(int version, const Path& folder, const Path& shown, const Source& array,
                 const Extras& extras, const Monitor& monitor);

}  // namespace lockstep::io::zarr
