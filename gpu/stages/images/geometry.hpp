#pragma once

#include "core/stages/images/definitions.hpp"
#include "gpu/stage/task.hpp"

namespace lockstep::gpu {

/// Writes the output from the input's elements, without interpolation.
void move_elements(Task& task, const std::vector<images::AxisMap>& maps);

/// Writes the output by interpolating the input.
void warp(Task& task, const images::Warp& how);

}  // namespace lockstep::gpu
