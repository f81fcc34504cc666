#pragma once

#include <pugixml.hpp>

#include "core/array/spec.hpp"

namespace lockstep::io {

/// Gives an array the attributes `optics.*` that its element Image states in OME-XML.
void read_ome_optics(const pugi::xml_node& image, ArraySpec& spec);

}  // namespace lockstep::io
