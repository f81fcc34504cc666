#pragma once

#include "core/array/source.hpp"
#include "core/stage/parameters.hpp"

namespace lockstep::io {

/// The k-space with k = 0 at index N / 2, and with the attribute field_of_view. It reads all of it
/// to find out, and its reading says what it changed. Throws InputError if it is plainly not
/// Cartesian. The parameters are those of arrange_kspace. Maps of the user's own fix where the
/// image lies.
Source centred_kspace(const Source& kspace, const Parameters& parameters, bool own_maps);

}  // namespace lockstep::io
