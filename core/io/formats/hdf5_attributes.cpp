// This file stores an array's axes and attributes as HDF5 attributes. An entry such as "beam.tilt"
// becomes the attribute beam_tilt, and the attribute `entries` lists all entries.

#include <algorithm>

#include "core/array/make.hpp"
#include "core/io/formats/hdf5.hpp"

namespace lockstep::io::hdf5 {
namespace {

/// Data Exchange calls the axes of frames theta (theta_white, theta_dark), y and x.
Names axis_names(const Object& dataset) {
  Names names = split(join(dataset.texts("axes"), ":"), ':');
  if (std::ranges::none_of(names,
                           [](const std::string& name) { return name.starts_with("theta"); })) {
    return names;
  }
  for (std::string& name : names) {
    if (name.starts_with("theta")) name = name == "theta" ? "angle" : "frame";
    if (name == "y") name = "row";
    if (name == "x") name = "column";
  }
  return names;
}

std::string attribute_for(std::string entry) {
  std::ranges::replace(entry, '.', '_');
  return entry;
}

/// The entries to read. Other programs' attributes, such as a scale or a patient's name, must not
/// pass into results, so a dataset with no list gives only those that the manual lets users set.
Names entries_in(const Object& dataset) {
  Names entries = dataset.texts("entries");
  entries.insert(entries.end(), {"geometry", "center"});
  for (const std::string& name : dataset.attribute_names()) {
    if (name.starts_with("beam_")) entries.push_back("beam." + name.substr(5));
  }
  return entries;
}

Array list_of(const Numbers& values) {
  return array_from(image_spec({std::ssize(values)}, DType::float64),
                    [&](Index i) { return values[i]; });
}

}  // namespace

void read_attributes(const Object& dataset, ArraySpec& spec) {
  const Names names = axis_names(dataset);
  const bool named = std::set(names.begin(), names.end()).size() == names.size() &&
                     names.size() == spec.axes.size() && std::ranges::count(names, "") == 0;
  const Numbers spacing = dataset.numbers("spacing_mm");
  for (std::size_t i = 0; i < spec.axes.size(); ++i) {
    if (named) spec.axes[i].name = names[i];
    if (spacing.size() == spec.axes.size() && spacing[i] > 0) spec.axes[i].spacing = spacing[i];
  }
  Attributes& known = spec.attributes;
  if (const Numbers grid = dataset.numbers("grid"); grid.size() == 2)
    known = Grid{grid[0], grid[1]}.attributes();
  const Names units = dataset.texts("units");
  known.set(attribute::unit, join(units.empty() ? dataset.texts("unit") : units));
  for (const std::string& entry : entries_in(dataset)) {
    const std::string name = attribute_for(entry);
    const auto take = [&](const auto& values) {
      if (!values.empty())
        known.set(entry, dataset.is_list(name.c_str()) ? Attributes::Value(values) : values[0]);
      return !values.empty();
    };
    if (!take(dataset.texts(name.c_str()))) take(dataset.numbers(name.c_str()));
  }
  drop_misfit_lists(spec);
}

void write_attributes(const Object& dataset, const ArraySpec& spec) {
  if (spec.rank() > 0) dataset.set("axes", join(names_of(spec.axes), ":"));
  Numbers spacing(spec.axes.size());
  std::ranges::transform(spec.axes, spacing.begin(), &Axis::spacing);
  if (std::ranges::count(spacing, 0) < spec.rank()) dataset.set("spacing_mm", list_of(spacing));

  // The unit and the grid are stored in their own forms, and the angles as a dataset.
  Attributes rest = spec.attributes;
  if (rest.has("unit")) dataset.set("units", rest[attribute::unit]);
  if (rest.has("grid")) dataset.set("grid", list_of({grid_of(spec).first, grid_of(spec).step}));
  for (const char* name : {"unit", "grid", "angles"}) rest.erase(name);

  Names entries;
  for (const auto& [entry, value] : rest.entries()) {
    const std::string name = attribute_for(entry);
    if (name == "entries" || H5Aexists(dataset.id(), name.c_str()) != 0) continue;
    entries.push_back(entry);
    std::visit(
        [&]<class T>(const T& held) {
          if constexpr (std::is_same_v<T, double>) {
            dataset.set(name.c_str(),
                        array_from(image_spec({}, DType::float64), [&](Index) { return held; }));
          } else if constexpr (std::is_same_v<T, Numbers>) {
            dataset.set(name.c_str(), list_of(held));
          } else {
            dataset.set(name.c_str(), held);
          }
        },
        value);
  }
  if (!entries.empty()) dataset.set("entries", entries);
}

}  // namespace lockstep::io::hdf5
