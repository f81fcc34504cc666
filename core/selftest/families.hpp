#pragma once

#include "core/selftest/draw.hpp"

// Each is in its family's examples.cpp.
namespace lockstep::selftest {

Examples tomography_examples();
Examples filter_examples();
Examples primitive_examples();

std::string any_border(Draw& draw);

}  // namespace lockstep::selftest
