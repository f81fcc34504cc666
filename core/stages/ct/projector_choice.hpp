#pragma once

#include "core/stage/declaration.hpp"
#include "core/stages/ct/projection_geometry.hpp"

// The choice between Joseph's projector and the Fourier pair.
namespace lockstep::ct {

/// The parameter `projector`. A solver's may be `automatic`.
ParameterDeclaration projector_parameter(bool of_solver);

/// Whether a stage takes the Fourier pair. Throws InputError if it is told to and cannot.
bool takes_fourier_pair(const ProjectionGeometry& geometry, const Parameters& parameters);

/// The CPU's scratch for the Fourier method, in either direction.
Scratch fourier_scratch(const ArraySpec& scan, const ArraySpec& volume);

/// Adds the Fourier pair's scratch and its kind of rounding, if the stage takes it.
void allow_for_fourier_pair(Derivation& derived, const ArraySpec& scan, const ArraySpec& volume,
                            const InputSpecs& inputs, const Parameters& parameters);

}  // namespace lockstep::ct
