#pragma once

#include "core/io/formats/zarr/node.hpp"

// This file reads OME-Zarr's description of an image: https://ngff.openmicroscopy.org/0.5/
namespace lockstep::io::zarr {

struct OmeAxis {
  std::string name;
  std::string type;  ///< This is "space", "time", "channel" or anything else.
  std::string unit;
};

/// One level of an image's pyramid. Index i of an axis lies at translation + i * scale.
struct OmeLevel {
  std::string path;
  std::vector<OmeAxis> axes;
  Numbers scale;
  Numbers translation;
  Numbers factor;  ///< The scale as a multiple of the finest level's.
};

/// The levels of a group's images, the finest of the first image first; none if it has no image.
std::vector<OmeLevel> levels_of(const Node& group);

/// The axes and the finest transformations of an entry of "multiscales". Lockstep keeps a copy with
/// its own attributes, which shows whether another program has edited them since.
Json calibration_of(const Json& multiscale);

/// Gives an array the axes and the attributes of a level of that group's image.
void describe_level(StoredArray& array, const Node& group, const OmeLevel& level);

/// Gives an array that is in no image the names of its axes, and Lockstep's attributes.
void describe_plain(StoredArray& array, const Node& node);

}  // namespace lockstep::io::zarr
