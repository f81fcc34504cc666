#pragma once

#include "gpu/watch/rerun.hpp"

// What `check` tries on a launch. Each experiment leaves the memory for the next to rewind.
namespace lockstep::watch {

/// Runs the launch on other contents of unwritten and shared memory. Returns the differences of the
/// first run that has any, whose values are then still in memory.
std::vector<Difference> vary_memory(Rerun& rerun);

/// Finds out why `vary_memory` found differences. The result has the `cause`, and may have a
/// `hint`, and the label and block of the `source` whose unwritten memory was read.
Json explain_variation(Rerun& rerun);

/// Clears the floats that the launch overwrites with values which do not depend on them, and runs
/// it twice. A read that sometimes comes before such a write then shows, however alike the old and
/// new values were. The first of these runs becomes the baseline.
std::vector<Difference> vary_overwritten(Rerun& rerun);

/// Looks for a variable that earlier launches changed, and because of which this one leaves an
/// output alone. Returns the labels of the `source` variable and of the `buffer`, or null.
Json find_stale_variable(Rerun& rerun);

/// Runs the kernel's PTX as the driver compiles it. Throws Obstacle if that is no fair swap.
std::vector<Difference> swap_for_ptx(Rerun& rerun);

}  // namespace lockstep::watch
