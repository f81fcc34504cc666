#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

std::vector<Implementation> geometry_stages();
std::vector<Implementation> intensity_stages();
std::vector<Implementation> measure_stages();

/// The least and the greatest finite value, with no -0; both 0 if there is none.
std::pair<double, double> finite_range(const Array& array, const Monitor& monitor = {});

}  // namespace lockstep::cpu
