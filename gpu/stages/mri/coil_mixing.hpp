#pragma once

#include <vector>

#include "core/stages/primitives/definitions.hpp"
#include "gpu/base/complex.hpp"

namespace lockstep::gpu {

/// The sum of v v' over the vectors v of coils, row by row. It waits for the device.
std::vector<Complex<double>> coil_products(const Complex<float>* values,
                                           primitives::AxisLines lines);

/// Multiplies each vector of coils by a matrix, which is given row by row.
void mix_coils(const Complex<float>* values, primitives::AxisLines lines,
               const std::vector<Complex<double>>& matrix, Complex<float>* out);

}  // namespace lockstep::gpu
