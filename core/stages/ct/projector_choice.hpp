#pragma once

#include "core/stage/declaration.hpp"
#include "core/stages/ct/projection_geometry.hpp"

// The choice between Joseph's projector and the Fourier pair.
namespace lockstep::ct {

/// The parameter `projector`. A solver's may be `automatic`.
ParameterDeclaration projector_parameter(bool of_solver);

/// Whether a stage takes the Fourier pair. Throws InputError if it is told to and cannot.
bool takes_fourier_pair(const ProjectionGeometry& geometry, const Parameters& parameters);

/// What SIRT's divisors A 1 and A'1 count as at least. The Fourier pair rings beyond the edge of a
/// shadow, where small divisors would make the method diverge, so its floors are a share of a whole
/// ray's and a whole scan's sums.
double least_ray_weight(const ProjectionGeometry& geometry);
double least_voxel_weight(const ProjectionGeometry& geometry);

/// The CPU's scratch for the Fourier method, in either direction.
Scratch fourier_scratch(const ArraySpec& scan, const ArraySpec& volume);

/// Adds the Fourier pair's scratch and its kind of rounding, if the stage takes it.
void allow_for_fourier_pair(Derivation& derived, const ArraySpec& scan, const ArraySpec& volume,
                            const InputSpecs& inputs, const Parameters& parameters);

}  // namespace lockstep::ct
