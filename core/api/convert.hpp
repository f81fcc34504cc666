#pragma once

#include "core/array/selection.hpp"
#include "core/io/outputs.hpp"

namespace lockstep::io {

/// Writes a file's main array, or part of it, in another format with every value as it is. A scan
/// takes its flats, darks and angles along where the format has a place for them.
ArraySpec convert_file(const std::string& from, const Path& to,
                       const std::vector<Selection>& selections, Outputs& outputs,
                       const Monitor& monitor);

}  // namespace lockstep::io
