#pragma once

#include <optional>
#include <string>

// Units as files spell them. Each function gives nothing for a unit of another kind.
namespace lockstep::io {

std::optional<double> millimetres_in(const std::string& unit);
std::optional<double> seconds_in(const std::string& unit);
std::optional<double> kiloelectronvolts_in(const std::string& unit);
std::optional<double> radians_in(const std::string& unit);

}  // namespace lockstep::io
