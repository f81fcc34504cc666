#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/array/spec.hpp"

namespace lockstep {

/// An array's type, shape, axes and attributes, without its angles, as reports give them.
nlohmann::ordered_json spec_entry(const ArraySpec& spec);

/// The same entry with the angles, as one line of ASCII for a file's header.
std::string spec_json(const ArraySpec& spec);

/// Parses the result of spec_json, ignoring its type, or a plain {"shape": [...]}. Returns nothing
/// for any other text.
std::optional<ArraySpec> parse_spec_json(const std::string& text);

}  // namespace lockstep
