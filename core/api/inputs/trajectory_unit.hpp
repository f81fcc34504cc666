#pragma once

#include "core/array/array.hpp"
#include "core/stage/parameters.hpp"

namespace lockstep::io {

struct ScaledTrajectory {
  Array points;      ///< In cycles per pixel, with the attributes of its image.
  std::string note;  ///< What was guessed, or nothing.
};

/// Works out the unit of a float64 trajectory (..., shot, readout, k) and the size of its image,
/// from the parameters of arrange_samples, the header of the k-space, and the trajectory's own
/// shape. Throws InputError, naming what to give, if those do not decide.
ScaledTrajectory in_cycles_per_pixel(const Array& points, const Attributes& header,
                                     const std::string& stage, const Parameters& parameters);

}  // namespace lockstep::io
