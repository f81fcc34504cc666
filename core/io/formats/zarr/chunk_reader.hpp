#pragma once

#include "core/io/formats/zarr/node.hpp"

namespace lockstep::io::zarr {

/// Opens an array of a store, with unnamed axes. Its reads take only the chunks that they touch,
/// and throw InputChanged if one of those has changed since this call. An absent chunk is an error
/// if the array must be `complete`, and otherwise holds the fill value.
StoredArray open_chunks(const Path& store, const Node& array, bool complete);

}  // namespace lockstep::io::zarr
