#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {

/// SIRT is SART with all views in one subset, which is what ct::subsets_of gives for it.
SolverPhases sirt() { return sart(); }

}  // namespace lockstep::cpu
