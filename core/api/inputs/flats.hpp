#pragma once

#include "core/array/source.hpp"

// Flats that a scan lacks, or that are not what they seem.
namespace lockstep::io {

/// Whether it has views of one row.
bool is_sinogram(const ArraySpec& spec);

/// A flat of that many columns, from the edges of a sinogram in our order (docs/files.md).
Source open_beam(const Source& sinogram, Index columns);

/// Its reading warns of frames that are far darker than the others.
Source watched_for_blanks(const Source& flats);

/// Likewise if over one in 200 of their values is at the camera's limit.
Source watched_for_saturation(const Source& flats);

/// A frame of that scan's detector, with one value throughout.
Source level_frames(double level, const ArraySpec& scan);

/// Of the finite values; 0 if there is none.
double quantile(std::vector<double> values, double fraction);

}  // namespace lockstep::io
