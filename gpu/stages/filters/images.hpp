#pragma once

#include "core/stages/filters/border.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::gpu {

/// Volumes, and the rule for what lies beyond their edges.
struct Images : Volumes {
  filters::Border border = filters::Border::reflect;
};

}  // namespace lockstep::gpu
