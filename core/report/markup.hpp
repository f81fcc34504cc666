#pragma once

#include <string>

namespace lockstep {

/// Escapes text for HTML and XML, between tags or in an attribute.
std::string escape_markup(const std::string& text);

}  // namespace lockstep
