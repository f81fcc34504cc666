#pragma once

#include "core/io/formats/zarr/multiscales.hpp"

namespace lockstep::io::zarr {

/// How an array's axes become those of OME-Zarr: some of t, c and z, and then y and x.
struct ImageAxes {
  std::vector<int> order;  ///< Axis i of the image is axis order[i] of the array.
  OmeLevel finest;
  /// Whether the pyramid may shrink each axis. Views or coils that take the place of z are kept.
  std::vector<bool> shrinks;
};

/// Returns nothing for an array that OME-Zarr cannot describe.
std::optional<ImageAxes> image_axes(const ArraySpec& spec);

}  // namespace lockstep::io::zarr
