#pragma once

#include "core/io/format.hpp"
#include "core/io/hdf5_object.hpp"

namespace lockstep::io::hdf5 {

/// Nothing if it is not a dataset of numbers.
std::optional<StoredArray> open_dataset(const Path& file, const Object& dataset,
                                        const std::string& name);

/// Looks for what would make a dataset unreadable, or read as zeros: a missing filter, source or
/// chunk. Throws InputError, or adds a warning; and adds the files that it lies in.
void inspect(const Object& dataset, StoredArray& array, std::vector<Path>& files);

/// Adds the arrays scan, flats, darks and angles, if there is one NeXus scan that `wanted` could
/// mean: the frames' dataset, a group above it, one of those four names, or nothing.
bool find_nexus_scan(FileContents& contents, const std::string& wanted,
                     const std::function<void(const std::string&)>& require_sound);

Index lay_out_exchange(const Path& file, const ArraySpec& spec, const Extras& extras);
void write_exchange(const Path& file, const Array& array, const Extras& extras,
                    const Monitor& monitor);

}  // namespace lockstep::io::hdf5
