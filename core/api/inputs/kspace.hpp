#pragma once

#include "core/array/source.hpp"
#include "core/stage/parameters.hpp"

namespace lockstep::io {

/// Returns the k-space with k = 0 moved to index N / 2, and with the attribute field_of_view. All
/// of it is read to find the centre, and reading the result warns of what was moved. Throws
/// InputError if it is clearly not Cartesian. The id and the parameters are those of its
/// arrange_kspace. With `own_maps`, the user's coil maps fix the image's position, so it is not
/// shifted.
Source centred_kspace(const Source& kspace, const std::string& stage, const Parameters& parameters,
                      bool own_maps);

}  // namespace lockstep::io
