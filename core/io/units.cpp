#include "core/io/units.hpp"

#include <map>
#include <numbers>

#include "core/base/text.hpp"

namespace lockstep::io {
namespace {

/// Looks a unit up. A short symbol is case-sensitive, since Mm is not mm. A word may have any case,
/// and may be a plural.
std::optional<double> factor_of(const std::map<std::string, double>& known,
                                const std::string& unit) {
  std::string name = split(unit, '\n').front();
  if (name.size() > 2 && !known.contains(name)) name = lower_case(name);
  if (name.size() > 3 && name.ends_with('s')) name.pop_back();
  const auto factor = known.find(name);
  return factor == known.end() ? std::nullopt : std::optional(factor->second);
}

}  // namespace

std::optional<double> millimetres_in(const std::string& unit) {
  return factor_of({{"m", 1e3},           {"meter", 1e3},       {"metre", 1e3},
                    {"inch", 25.4},       {"in", 25.4},         {"cm", 10},
                    {"centimeter", 10},   {"centimetre", 10},   {"mm", 1},
                    {"millimeter", 1},    {"millimetre", 1},    {"um", 1e-3},
                    {"µm", 1e-3},         {"μm", 1e-3},         {"micron", 1e-3},
                    {"micrometer", 1e-3}, {"micrometre", 1e-3}, {"nm", 1e-6},
                    {"nanometer", 1e-6},  {"nanometre", 1e-6},  {"Å", 1e-7},
                    {"\u212B", 1e-7},     {"angstrom", 1e-7},   {"pm", 1e-9}},
                   unit);
}

std::optional<double> seconds_in(const std::string& unit) {
  return factor_of({{"h", 3600},
                    {"hr", 3600},
                    {"hour", 3600},
                    {"min", 60},
                    {"minute", 60},
                    {"s", 1},
                    {"sec", 1},
                    {"second", 1},
                    {"ms", 1e-3},
                    {"msec", 1e-3},
                    {"millisecond", 1e-3},
                    {"us", 1e-6},
                    {"µs", 1e-6},
                    {"μs", 1e-6},
                    {"usec", 1e-6},
                    {"microsecond", 1e-6},
                    {"ns", 1e-9}},
                   unit);
}

std::optional<double> kiloelectronvolts_in(const std::string& unit) {
  constexpr double joule = 1 / 1.602176634e-16;
  return factor_of({{"MeV", 1e3},
                    {"kev", 1},
                    {"kiloelectron_volt", 1},
                    {"eV", 1e-3},
                    {"ev", 1e-3},
                    {"electron_volt", 1e-3},
                    {"J", joule},
                    {"joule", joule}},
                   unit);
}

std::optional<double> radians_in(const std::string& unit) {
  constexpr double degree = std::numbers::pi / 180;
  return factor_of({{"degree", degree}, {"deg", degree}, {"°", degree}, {"radian", 1}, {"rad", 1}},
                   unit);
}

}  // namespace lockstep::io
