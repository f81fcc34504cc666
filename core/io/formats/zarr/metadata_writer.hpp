#pragma once

#include "core/io/formats/zarr/display_ranges.hpp"
#include "core/io/formats/zarr/image_axes.hpp"
#include "core/io/formats/zarr/pyramid.hpp"

// These functions write a store's metadata. They throw InputError with only the cause.
namespace lockstep::io::zarr {

/// `spec` gives the type, the shape and the names of the axes.
void write_array_metadata(int version, const Path& folder, const ArraySpec& spec,
                          const Shape& chunk, Json attributes);

/// Writes the group of an image, with OME-Zarr's attributes beside those that are given.
void write_image_metadata(int version, const Path& folder, Json multiscale, const Json& omero,
                          Json attributes);

/// The entry of "multiscales" for the levels "0", "1" and so on.
Json multiscale_json(const std::string& name, const OmeLevel& finest,
                     const std::vector<PyramidLevel>& levels, bool labels);

/// The channels' colours and display ranges. `channels` is the array's own axis, if it has one.
Json omero_json(const std::optional<Axis>& channels, Index depth, const DisplayRanges& ranges,
                bool labels);

}  // namespace lockstep::io::zarr
