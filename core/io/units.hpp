#pragma once

#include <optional>
#include <string>

// These functions give the size of a unit as files spell it, or nothing for a unit of another kind.
namespace lockstep::io {

std::optional<double> millimetres_in(const std::string& unit);
std::optional<double> seconds_in(const std::string& unit);
std::optional<double> kiloelectronvolts_in(const std::string& unit);
std::optional<double> radians_in(const std::string& unit);

}  // namespace lockstep::io
