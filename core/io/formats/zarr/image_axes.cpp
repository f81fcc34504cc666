#include "core/io/formats/zarr/image_axes.hpp"

#include <algorithm>
#include <cmath>

#include "core/array/placement.hpp"

namespace lockstep::io::zarr {
namespace {

/// Viewers know only the names t, c, z, y and x. An axis with another name takes a free one.
std::map<char, int> assign_letters(const ArraySpec& spec) {
  const std::map<std::string, char> usual{{"t", 't'}, {"c", 'c'},     {colour_axis, 'c'},
                                          {"z", 'z'}, {"y", 'y'},     {"row", 'y'},
                                          {"x", 'x'}, {"column", 'x'}};
  std::map<char, int> letters;
  std::vector<bool> taken(spec.axes.size());
  const auto assign = [&](std::string_view wanted, const auto& suits) {
    for (const char letter : wanted) {
      for (int axis = spec.rank() - 1; axis >= 0 && !letters.contains(letter); --axis) {
        const auto own = usual.find(spec.axes[axis].name);
        if (taken[axis] || !suits(letter, own == usual.end() ? ' ' : own->second)) continue;
        letters[letter] = axis;
        taken[axis] = true;
      }
    }
  };
  const auto is_own = [](char letter, char own) { return own == letter; };
  assign("xy", is_own);
  assign("xy", [](char /*letter*/, char own) { return own != 'c' && own != 't'; });
  assign("xy", [](char /*letter*/, char own) { return own != 'c'; });
  assign("zct", is_own);
  assign("ztc", [](char /*letter*/, char /*own*/) { return true; });
  return letters;
}

/// The unit that suits the pixel size, as its name and its length in millimetres.
std::pair<const char*, double> unit_for(double spacing) {
  if (spacing == 0 || spacing >= 0.1) return {"millimeter", 1};
  return spacing >= 1e-5 ? std::pair("micrometer", 1e-3) : std::pair("nanometer", 1e-6);
}

/// OME-Zarr has no directions, so a position is measured along the axis's own. Parts of one array
/// then still lie where they do in the whole.
double position_along(const ArraySpec& spec, const Axis& axis) {
  const auto origin = origin_of(spec);
  const auto direction = direction_of(spec, axis.name);
  const double position =
      origin && direction ? origin->dot(*direction) / std::sqrt(direction->dot(*direction)) : 0;
  return std::isfinite(position) ? position : 0;
}

}  // namespace

std::optional<ImageAxes> image_axes(const ArraySpec& spec) {
  const std::map<char, int> letters = assign_letters(spec);
  if (is_complex(spec.dtype) || spec.size() == 0 || letters.size() != spec.axes.size() ||
      !letters.contains('y') || !letters.contains('x'))
    return std::nullopt;
  const auto [unit, millimetres] = unit_for(spec.axes[letters.at('x')].spacing);
  const Attributes& known = spec.attributes;
  ImageAxes image;
  for (const char letter : std::string_view("tczyx")) {
    if (!letters.contains(letter)) continue;
    const Axis& own = spec.axes[image.order.emplace_back(letters.at(letter))];
    OmeAxis& axis = image.finest.axes.emplace_back(OmeAxis{{letter},
                                                           letter == 't'   ? "time"
                                                           : letter == 'c' ? "channel"
                                                                           : "space"});
    double& scale = image.finest.scale.emplace_back(1);
    double& translation = image.finest.translation.emplace_back(0);
    if (axis.type == "space" && own.spacing > 0) {
      axis.unit = unit;
      scale = own.spacing / millimetres;
      translation = position_along(spec, own) / millimetres;
    } else if (letter == 't' && own.name == "t" && known[attribute::time_step] > 0.0) {
      axis.unit = known[attribute::time_unit] == "s" ? "second" : "";
      scale = known[attribute::time_step].value_or(1);
      translation = known[attribute::time_start].value_or(0);
    }
    image.shrinks.push_back(axis.type == "space" &&
                            (letter != 'z' || own.name == "z" || own.spacing > 0));
  }
  return image;
}

}  // namespace lockstep::io::zarr
