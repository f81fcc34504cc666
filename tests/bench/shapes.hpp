#pragma once

#include "core/stage/backend.hpp"

namespace lockstep::test {

/// The stages of these kinds, or all if there are none, each at five shapes. Returns how many
/// stages failed or have no inputs here.
int bench_shapes(Backend& backend, bool on_gpu, const Names& kinds);

}  // namespace lockstep::test
