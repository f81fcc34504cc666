#include "core/io/angles.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/io/units.hpp"

namespace lockstep::io {
namespace {

double radians_per_unit(const std::vector<double>& angles, const std::string& stated) {
  const std::string unit = lower_case(split(stated, ',').front());
  if (const auto factor = radians_in(unit)) return *factor;
  constexpr const char* remedy = "say which with --set angles.unit=degrees or radians";
  if (!unit.empty()) throw InputError(fmt::format("the angles' unit is '{}'; {}", stated, remedy));

  // No scan spans more than three turns (20 radians), or less than 7 degrees.
  const auto [least, most] = std::ranges::minmax(angles);
  const double span = most - least;
  if (span > 20) return degree;
  if (span > 2.5 && span < 7) return 1;
  throw InputError(
      fmt::format("the angles run from {:g} to {:g} in no stated unit; {}", least, most, remedy));
}

}  // namespace

std::vector<double> read_angles(const StoredArray& array, const std::string& unit) {
  if (is_complex(array.spec.dtype)) throw InputError("angles cannot be complex");
  const Shape shape = array.spec.shape();
  if (array.spec.size() == 0 || std::ranges::count(shape, 1) + 1 < array.spec.rank()) {
    throw InputError(fmt::format("the angles must be a list, not {}; {}", describe(array.spec),
                                 array.warnings.empty()
                                     ? "FILE:NAME or FILE:2 takes a column of a table"
                                     : array.warnings[0]));
  }
  std::vector<double> angles(array.spec.size());
  array.read(whole_box(array.spec), {}).read(0, angles);
  return in_radians(std::move(angles),
                    unit.empty() ? array.spec.attributes[attribute::unit] : unit);
}

std::vector<double> in_radians(std::vector<double> angles, const std::string& unit) {
  const auto bad =
      std::ranges::find_if(angles, [](double angle) { return !(std::abs(angle) < 1e9); });
  if (bad != angles.end())
    throw InputError(fmt::format("angle {} is {}", bad - angles.begin(), *bad));
  const double factor = radians_per_unit(angles, unit);
  for (double& angle : angles) angle *= factor;
  return angles;
}

}  // namespace lockstep::io
