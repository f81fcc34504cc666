#pragma once

#include <functional>

#include "core/verify/compare/envelope.hpp"
#include "core/verify/compare/side.hpp"

namespace lockstep {

constexpr const char* cancelled_terms =
    "it is a small difference of larger values, and has their rounding";

/// Gives one output of a computation on other inputs, or nothing if it does not run on them.
using Probe = std::function<std::optional<Array>(const Arrays&)>;

/// Such a run of a user's own code.
std::optional<Array> probe_code(const StageCase& work, const Arrays& inputs, std::size_t output,
                                Side& side, const Monitor& monitor);

/// Whether each element of the result follows from the input's element at that place alone.
bool is_pointwise(const Arrays& inputs, const Probe& probe);

/// Takes in the rounding of the terms that `result` is made of, if they are much larger than it is,
/// and returns whether they are. The data bound their size, and the probe can only lower that.
bool include_cancellation(Envelope& envelope, const Arrays& inputs, const Array& result,
                          const Probe& probe, DType judged);

}  // namespace lockstep
