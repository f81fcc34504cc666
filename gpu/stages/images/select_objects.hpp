#pragma once

#include <cstdint>

#include "core/stages/images/volumes.hpp"

namespace lockstep::gpu {

struct ObjectFilter {
  Index least;
  Index most;
  bool drop_cut;
};

void keep_objects(const std::int32_t* labels, Volumes shape, ObjectFilter filter, std::int32_t* out,
                  std::int64_t* count);

}  // namespace lockstep::gpu
