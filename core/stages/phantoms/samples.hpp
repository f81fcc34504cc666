#pragma once

#include <string>
#include <vector>

#include "core/stage/backend.hpp"

namespace lockstep::simulation {

/// Simulated data from a fixed seed: the array "data", its "truth", and any further input that its
/// pipeline needs.
struct SimulatedDataset {
  std::string name;
  Arrays (*make)();
};

const std::vector<SimulatedDataset>& samples();

}  // namespace lockstep::simulation
