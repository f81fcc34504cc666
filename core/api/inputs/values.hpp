#pragma once

#include "core/io/file.hpp"
#include "core/pipeline/setting.hpp"

namespace lockstep::io {

/// The array that a pipeline spells out as a number, or as nested lists of them.
FileContents open_values(const Setting& values, DType type);

}  // namespace lockstep::io
