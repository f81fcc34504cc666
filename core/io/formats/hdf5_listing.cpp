#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/io/formats/hdf5.hpp"

namespace lockstep::io::hdf5 {
namespace {

std::string why_unopened(const Object& group, const std::string& child, const std::string& cause) {
  H5L_info_t link{};
  if (H5Lget_info(group.id(), child.c_str(), &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD)
    return cause.starts_with("HDF5 failed") ? "it is damaged" : cause;
  std::string value(link.u.val_size, '\0');
  H5Lget_val(group.id(), child.c_str(), value.data(), value.size(), H5P_DEFAULT);
  const char* file = "this file";
  const char* path = value.c_str();
  if (link.type == H5L_TYPE_EXTERNAL)
    H5Lunpack_elink_val(value.data(), value.size(), nullptr, &file, &path);
  return fmt::format(
      "it links to {} in {}{}", path, file,
      cause.starts_with("HDF5 failed") ? ", which is missing or damaged" : ": " + cause);
}

}  // namespace

Listing::Listing(const Path& file, const std::string& wanted, bool fill_gaps)
    : file_(file), root_(open_for_reading(file)), fill_gaps_(fill_gaps) {
  add_group(root_, "");
  if (wanted.empty() || has(wanted)) return;
  try {
    const Object object = root_.open(wanted, {}, &contents.other_files);
    add_dataset(object, wanted);
    if (H5Iget_type(object.id()) == H5I_DATASET && !has(wanted))
      unopened_[wanted] =
          "it holds text, records or nothing; complex numbers must have the fields r and i, or "
          "real and imag";
  } catch (const InputError&) {
    return;  // The file has no such name, which FileContents::choose reports later.
  }
}

void Listing::require_open(const std::string& name) const {
  if (unopened_.contains(name)) throw InputError(fmt::format("{}: {}", name, unopened_.at(name)));
}

void Listing::require_all_open() const {
  for (const auto& [name, cause] : unopened_) require_open(name);
}

const StoredArray& Listing::require_sound(const std::string& name) {
  require_open(name);
  StoredArray& array = *find_named(contents.arrays, name);
  if (inspected_.contains(name)) return array;
  try {
    inspect(root_.open(name), array, {contents.other_files, fill_gaps_});
  } catch (const NeverWritten& error) {
    throw NeverWritten(name + ": " + error.what());
  } catch (const InputError& error) {
    throw InputError(name + ": " + error.what());
  }
  inspected_.insert(name);
  return array;
}

std::optional<double> Listing::number(const std::string& name) try {
  constexpr Index most_frames = 1 << 20;
  const StoredArray* array = find(name);
  if (!array || array->spec.rank() > 1 || array->spec.size() == 0 ||
      array->spec.size() > most_frames)
    return std::nullopt;
  const Numbers values = values_of(require_sound(name).read(whole_box(array->spec), {}));
  const auto is_the_same = [&](double value) {
    return std::abs(value - values[0]) <= 1e-3 * std::abs(values[0]);
  };
  return std::ranges::all_of(values, is_the_same) ? std::optional(values[0]) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;  // A stage that needs the setting asks the user for it.
}

std::optional<double> Listing::quantity(
    const Names& names, const std::function<std::optional<double>(const std::string&)>& factor) {
  for (const std::string& name : names) {
    const double value = number(name).value_or(0);
    const auto scale =
        value > 0 ? factor(find(name)->spec.attributes[attribute::unit]) : std::nullopt;
    if (scale) return value * *scale;
  }
  return std::nullopt;
}

void Listing::add_part(const std::string& role, StoredArray array) {
  contents.parts[role] = array.name = find(role) ? role + " of the scan" : role;
  contents.arrays.push_back(std::move(array));
}

void Listing::add_dataset(const Object& object, const std::string& name) {
  try {
    if (auto array = open_dataset(file_, object, name))
      contents.arrays.push_back(std::move(*array));
  } catch (const InputError& error) {
    unopened_[name] = error.what();
  }
}

/// Follows links to groups, even into other files, but not round a loop.
void Listing::add_group(const Object& group, const std::string& prefix) {
  constexpr Index most_links = 50000;
  constexpr std::size_t deepest = 32;
  H5G_stat_t status{};
  H5Gget_objinfo(group.id(), ".", true, &status);
  const std::array identity{status.fileno[0], status.objno[0], status.objno[1]};
  if (above_.size() > deepest || std::ranges::count(above_, identity) > 0) return;
  above_.push_back(identity);
  for (const std::string& child : group.children()) {
    if (++links_ > most_links) break;
    std::optional<Object> object;
    try {
      std::vector<Path>& files = contents.other_files;
      const std::size_t known = files.size();
      object.emplace(group.open(child, {}, &files));
      if (files.size() > known) files.push_back(object->file());
    } catch (const InputError& error) {
      unopened_[prefix + child] = why_unopened(group, child, error.what());
      continue;
    }
    H5Iget_type(object->id()) == H5I_GROUP ? add_group(*object, prefix + child + "/")
                                           : add_dataset(*object, prefix + child);
  }
  above_.pop_back();
}

}  // namespace lockstep::io::hdf5
