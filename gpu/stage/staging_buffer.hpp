#pragma once

#include "core/stage/staging_buffer.hpp"

namespace lockstep::gpu {

/// The staging buffer is pinned, and its copies go to the stream of the thread that asks, so they
/// run beside the kernels of another.
std::unique_ptr<StagingBuffer> make_staging_buffer(int ordinal);

}  // namespace lockstep::gpu
