#pragma once

#include "core/stage/declaration.hpp"

namespace lockstep::primitives {

/// Transforms the rows of an image, and then the columns, each as an image of one row.
Streaming streamed_fft2(const ArraySpec& spec);

}  // namespace lockstep::primitives
