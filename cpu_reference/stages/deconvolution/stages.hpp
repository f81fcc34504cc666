#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

std::vector<Implementation> deconvolution_stages();

}  // namespace lockstep::cpu
