#pragma once

#include "core/array/source.hpp"

// These functions supply flats that a scan lacks, and warn of faulty ones.
namespace lockstep::io {

/// Whether the array is a scan with a single detector row.
bool is_sinogram(const ArraySpec& spec);

/// Estimates a flat of that many columns from the open beam at a sinogram's edges (docs/files.md).
/// The sinogram's axes must be (angle, row, column).
Source open_beam(const Source& sinogram, Index columns);

/// Wraps flats so that reading them warns of frames that are far darker than the others.
Source warn_of_dark_flats(const Source& flats);

/// Wraps flats so that reading them warns if over one value in 200 is at the camera's limit.
Source warn_of_saturation(const Source& flats);

/// Makes one frame of the scan's detector that has the same value everywhere.
Source level_frames(double level, const ArraySpec& scan);

/// A quantile of the finite values; 0 if there are none.
double quantile(std::vector<double> values, double fraction);

}  // namespace lockstep::io
