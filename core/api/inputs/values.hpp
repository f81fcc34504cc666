#pragma once

#include "core/io/file.hpp"
#include "core/pipeline/setting.hpp"

namespace lockstep::io {

/// Opens an array that a pipeline writes out as a number, or as nested lists of numbers.
FileContents open_values(const Setting& values, DType type);

}  // namespace lockstep::io
