#pragma once

#include "core/stages/declarations.hpp"

namespace lockstep::mri {

/// A random spec of k-space, with the axes (t, coil, y, x) or (t, coil, z, y, x).
ArraySpec any_kspace(Draw& draw, Index least, Index frames, Index longest);

StageExample kspace_example(Draw& draw, ParameterValues parameters);

}  // namespace lockstep::mri
