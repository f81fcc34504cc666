#include "core/io/formats/zarr/multiscales.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace lockstep::io::zarr {
namespace {

std::string text_in(const Json& object, const char* name) {
  return member(object, name).is_null() ? "" : object[name].get<std::string>();
}

/// Versions before 0.3 have no axes, and version 0.3 has only their names.
std::vector<OmeAxis> axes_in(const Json& multiscale) {
  if (multiscale.contains("coordinateSystems"))
    throw InputError("it is of OME-Zarr 0.6 or later, and Lockstep reads up to 0.5");
  const Json listed = multiscale.value("axes", Json{"t", "c", "z", "y", "x"});
  std::vector<OmeAxis> axes;
  for (const Json& entry : list_in(listed, "axes")) {
    OmeAxis axis{entry.is_string() ? entry : entry.at("name"), text_in(entry, "type"),
                 text_in(entry, "unit")};
    const std::string letter = lower_case(axis.name);
    if (letter == "z" || letter == "y" || letter == "x") axis = {letter, "space", axis.unit};
    if (axis.type.empty()) axis.type = letter == "t" ? "time" : letter == "c" ? "channel" : "";
    axes.push_back(axis);
  }
  return axes;
}

void apply_transformations(const Json& owner, OmeLevel& level) {
  for (const Json& transformation : member(owner, "coordinateTransformations")) {
    const std::string type = transformation.at("type");
    if (type == "identity") continue;
    if (type != "scale" && type != "translation")
      refuse_metadata(fmt::format("an image may not have the transformation '{}'", type));
    const auto& listed = list_in(member(transformation, type.c_str()), type);
    const Numbers numbers(listed.begin(), listed.end());
    if (numbers.size() != level.axes.size())
      refuse_metadata(fmt::format("it has {} axes, and its {} has {}", level.axes.size(), type,
                                  counted(std::ssize(numbers), "number")));
    for (std::size_t axis = 0; axis < numbers.size(); ++axis) {
      if (type == "scale") level.scale[axis] *= numbers[axis];
      level.translation[axis] = type == "scale" ? level.translation[axis] * numbers[axis]
                                                : level.translation[axis] + numbers[axis];
    }
  }
}

std::string path_in(const Json& dataset) {
  Path path = Path(dataset.at("path").get<std::string>()).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  if (path.empty() || path.is_absolute() || *path.begin() == ".." || path == ".")
    refuse_metadata(fmt::format("its level {} is not inside it", dataset["path"].dump()));
  return path;
}

}  // namespace

std::vector<OmeLevel> levels_of(const Node& group) {
  std::vector<OmeLevel> levels;
  if (group.is_array || !group.ome().contains("multiscales")) return levels;
  for (const Json& multiscale : list_in(group.ome()["multiscales"], "multiscales")) {
    const std::vector<OmeAxis> axes = axes_in(multiscale);
    const std::size_t finest = levels.size();
    for (const Json& dataset : list_in(multiscale.at("datasets"), "datasets")) {
      OmeLevel& level = levels.emplace_back(
          OmeLevel{path_in(dataset), axes, Numbers(axes.size(), 1), Numbers(axes.size(), 0)});
      apply_transformations(dataset, level);
      apply_transformations(multiscale, level);
      for (std::size_t axis = 0; axis < axes.size(); ++axis)
        level.factor.push_back(level.scale[axis] / levels[finest].scale[axis]);
    }
  }
  if (levels.empty()) refuse_metadata("its image has no levels");
  return levels;
}

Json calibration_of(const Json& multiscale) {
  return Json::array({member(multiscale, "axes"),
                      member(multiscale.at("datasets").at(0), "coordinateTransformations"),
                      member(multiscale, "coordinateTransformations")});
}

}  // namespace lockstep::io::zarr
