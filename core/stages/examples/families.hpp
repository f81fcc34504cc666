#pragma once

#include "core/stages/examples/draw.hpp"

// Each is in its family's examples.cpp.
namespace lockstep::selftest {

Examples tomography_examples();
Examples beam_examples();
Examples filter_examples();
Examples image_examples();
Examples deconvolution_examples();
Examples matrix_examples();
Examples mri_examples();
Examples primitive_examples();

std::string any_border(Draw& draw);

/// Images or volumes, with `dimensions` to match. No side is below `least`.
Example on_images(Draw& draw, ParameterValues parameters, Index least = 1, Index most = 300);

/// With what makes a solver take three steps.
inline ParameterValues few_steps(ParameterValues parameters) {
  parameters.insert({{"iterations", Index{3}}, {"stop_at", 0.0}});
  return parameters;
}

}  // namespace lockstep::selftest
