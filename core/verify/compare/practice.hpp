// A user's code that fails the limits of careful arithmetic may still be right by ordinary
// floating-point practice (docs/verdict.md).

#pragma once

#include "core/verify/compare/limits.hpp"

namespace lockstep {

/// Widens the limits that `tested` fails for cancellation, ties, 16-bit types, positions and
/// phases. The reference and the data set how far. If `may_run`, runs of the code itself can
/// withhold some of that. A built-in stage's limits stay as they are.
Expectation allow_for_practice(const StageCase& work, Expectation expected,
                               const std::vector<Array>& tested, const Sides& sides, bool may_run,
                               const Monitor& monitor);

/// The same between two runs of the code, which only cancellation and 16-bit types set apart.
Expectation allow_for_variation(const StageCase& work, Expectation first,
                                const std::vector<Array>& later, const Sides& sides,
                                const Monitor& monitor);

/// Whether the error of one output comes from rounding the data coarsely, as half precision does.
/// Such an error changes with the input's last bits, whereas that of a position or a weight does
/// not.
bool rounds_data_coarsely(const StageCase& work, std::size_t output, const Array& tested,
                          const Array& reference, Side& side, const Monitor& monitor);

}  // namespace lockstep
