#pragma once

#include "core/stage/ferry.hpp"

namespace lockstep::gpu {

/// Its buffer is pinned and its copies go to the stream of the thread that asks, so they run beside
/// the kernels of another.
std::unique_ptr<Ferry> make_ferry(int ordinal);

}  // namespace lockstep::gpu
