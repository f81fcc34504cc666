#pragma once

#include "core/api/context.hpp"
#include "core/io/file.hpp"
#include "core/verify/diff/taps.hpp"

namespace lockstep::api {

/// Reads the headers of a folder's NNN_name.npy files, and its environment.txt if it has one.
lockstep::diff::TapSeries open_taps(const Path& folder);

/// Whether it is a folder, and not one of images alone.
bool is_for_taps(const Path& path);

}  // namespace lockstep::api
