#pragma once

#include <cstdint>

#include "core/stages/images/volumes.hpp"
#include "gpu/array/real_array.hpp"

namespace lockstep::gpu {

void label_parts(RealArray mask, Volumes shape, bool full, std::int32_t* labels,
                 std::int64_t* count);

/// Numbers the trees of a forest in the order of their roots. -1 marks what is in none, and gets 0.
void number_forest(int* parents, Index size, std::int32_t* labels, std::int64_t* count);

}  // namespace lockstep::gpu
