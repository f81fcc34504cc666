#pragma once

#include <cstdint>

#include "core/stages/images/volumes.hpp"
#include "gpu/array/real_array.hpp"

namespace lockstep::gpu {

void fill_enclosed(RealArray mask, Volumes shape, std::uint8_t* out);

}  // namespace lockstep::gpu
