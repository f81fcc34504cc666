#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/array/spec.hpp"

namespace lockstep {

/// An array's type, shape, axes and attributes but for its angles, as reports have them.
nlohmann::ordered_json spec_entry(const ArraySpec& spec);

/// An array's shape, axes and attributes, on one line of ASCII.
std::string spec_json(const ArraySpec& spec);

/// Reads that back but for the type, or a mere {"shape": [...]}. Nothing if it is neither.
std::optional<ArraySpec> parse_spec_json(const std::string& text);

}  // namespace lockstep
