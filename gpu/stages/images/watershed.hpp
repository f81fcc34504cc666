#pragma once

#include <cstdint>

#include "core/stages/images/volumes.hpp"
#include "gpu/array/real_array.hpp"

namespace lockstep::gpu {

struct HeightMap {
  const float* heights;
  RealArray mask;
  Volumes shape;
  bool full;
  double depth;
  double share;
};

void label_basins(const HeightMap& height_map, std::int32_t* labels, std::int64_t* count);

}  // namespace lockstep::gpu
