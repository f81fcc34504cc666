#pragma once

#include <optional>

#include "core/stage/declaration.hpp"

// The methods of reduce and scan for an array that is a single line. Each part of it gets the
// running value as a first element, so the CPU adds in the order that it would in memory.
namespace lockstep::primitives {

std::optional<Streaming> streamed_reduce(const ArraySpec& spec, const Parameters& parameters);
std::optional<Streaming> streamed_scan(const ArraySpec& spec, const Parameters& parameters);

}  // namespace lockstep::primitives
