#pragma once

#include "core/stage/declaration.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::images {

/// Labels slabs of slices, or of an image's rows, and joins the components that meet at their
/// faces.
Streaming streamed_label(const Volumes& shape);

}  // namespace lockstep::images
