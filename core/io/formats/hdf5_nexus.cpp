// NeXus keeps all frames in one dataset, `data`, and their kinds beside it in `image_key`: 0 for a
// view, 1 for a flat, 2 for a dark and 3 for one to ignore. NXtomo fixes where they and the angles
// lie, but beamlines also write files that do not follow it.

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/io/formats/hdf5.hpp"
#include "core/io/source.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::hdf5 {
namespace {

std::string entry_of(const std::string& name) {
  const std::size_t slash = name.find('/');
  return name.substr(0, slash == std::string::npos ? 0 : slash + 1);
}

std::string beside(const std::string& name, const char* other) {
  return Path(name).replace_filename(other);
}

std::vector<double> values_in(const StoredArray& array) {
  return values_of(array.read(whole_box(array.spec), {}));
}

/// The `image_key` of each detector that `wanted` could mean.
Names keys_for(const FileContents& contents, const std::string& wanted) {
  const StoredArray* named = find_named(contents.arrays, wanted);
  if (named && named->spec.rank() != 3) return {};
  if (named && find_named(contents.arrays, beside(wanted, "image_key")))
    return {beside(wanted, "image_key")};
  const std::string within = named ? entry_of(wanted) : (wanted.empty() ? "" : wanted + "/");
  // The keys are the entry, and the rank of the path, with the most usual first.
  std::map<std::string, std::map<int, Names>> found;
  for (const StoredArray& keys : contents.arrays) {
    if (Path(keys.name).filename() != "image_key" || !keys.name.starts_with(within)) continue;
    const StoredArray* frames = find_named(contents.arrays, beside(keys.name, "data"));
    if (!frames || frames->spec.rank() != 3 ||
        (named && frames->spec.shape() != named->spec.shape()))
      continue;
    const int place = keys.name.ends_with("instrument/detector/image_key")
                          ? 0
                          : (contains_word(keys.name, "instrument") ? 1 : 2);
    found[entry_of(keys.name)][place].push_back(keys.name);
  }
  Names all;
  for (const auto& [entry, places] : found)
    std::ranges::copy(places.begin()->second, std::back_inserter(all));
  return all;
}

/// The name of the entry's angles: the best-named list that has a value for each frame or each
/// view.
std::string angles_for(const FileContents& contents, const std::string& entry,
                       const std::set<Index>& counts) {
  for (const char* sign :
       {"sample/rotation_angle", "rotation_angle", "theta", "rotation", "angle"}) {
    for (const StoredArray& array : contents.arrays) {
      const bool named = array.name.starts_with(entry) &&
                         lower_case(array.name).find(sign, entry.size()) != std::string::npos;
      const bool fits =
          counts.contains(array.spec.size()) || array.name.ends_with("rotation_angle");
      if (named && fits && array.spec.rank() == 1 && !array.name.ends_with("_set"))
        return array.name;
    }
  }
  return "";
}

/// For each frame of that kind, the number of views that come before it.
Numbers views_before_each(const Numbers& kinds, double kind) {
  Numbers before;
  double views = 0;
  for (const double own : kinds) {
    if (own == kind) before.push_back(views);
    if (own == 0) ++views;
  }
  return before;
}

std::vector<double> kinds_of_frames(Listing& listing, const StoredArray& keys, Index frames) {
  if (keys.spec.size() != frames)
    throw InputError(fmt::format("it has {}, but {} has {}", counted(frames, "frame"), keys.name,
                                 counted(keys.spec.size(), "key")));
  std::vector<double> kinds = values_in(keys);
  // In image_key_control, views that were taken only to check the alignment are -1.
  const StoredArray* control = listing.find(keys.name + "_control");
  if (!control || control->spec.size() != frames) return kinds;
  std::ranges::transform(kinds, values_in(listing.require_sound(control->name)), kinds.begin(),
                         [](double kind, double own) { return own < 0 ? own : kind; });
  return kinds;
}

}  // namespace

bool find_nexus_scan(Listing& listing, const std::string& wanted) {
  FileContents& contents = listing.contents;
  const bool named = find_named(contents.arrays, wanted) != nullptr;
  const bool made_here =
      !named && std::ranges::count(Names{"scan", "flats", "darks", "angles"}, wanted) > 0;
  const Names found = keys_for(contents, made_here ? "" : wanted);
  if (found.size() != 1) return false;
  const std::string& keys = found[0];
  const std::string data = named ? wanted : beside(keys, "data");
  StoredArray frames = listing.require_sound(data);
  const std::vector<double> kinds =
      kinds_of_frames(listing, listing.require_sound(keys), frames.spec.extent(0));
  name_axes(frames, {"angle", "row", "column"});
  read_nexus_beam(listing, entry_of(keys), beside(keys, ""), frames.spec);
  try {
    frames = upright_nexus_frames(listing, entry_of(keys), beside(keys, ""), frames);
  } catch (const InputError& error) {
    if (!named)
      throw InputError(
          fmt::format("{}; FILE:{} reads the frames as they are stored", error.what(), data));
  }

  for (const auto& [kind, part] : {std::pair(0, "scan"), {1, "flats"}, {2, "darks"}}) {
    std::vector<bool> chosen(kinds.size());
    for (std::size_t i = 0; i < kinds.size(); ++i) chosen[i] = kinds[i] == kind;
    StoredArray own = frames_of(frames, indices_of(chosen));
    if (const Numbers flats = views_before_each(kinds, 1);
        kind < 2 && !flats.empty() && flats.front() != flats.back())
      own.spec.attributes.set(attribute::views_before, views_before_each(kinds, kind));
    listing.add_part(part, own);
    if (kind == 0) contents.is_view = chosen;
    frames.spec.axes[0].name = "frame";
  }
  const std::vector<Index> views = indices_of(contents.is_view);
  if (const std::string name =
          angles_for(contents, entry_of(keys), {std::ssize(kinds), std::ssize(views)});
      !name.empty()) {
    const StoredArray& angles = listing.require_sound(name);
    listing.add_part("angles",
                     angles.spec.size() == std::ssize(kinds) ? frames_of(angles, views) : angles);
  }
  contents.format = fmt::format("HDF5, NeXus with frames in {}", data);
  contents.main = named || made_here ? wanted : contents.parts["scan"];
  if (!made_here || wanted == "scan") return true;
  if (!contents.parts.contains(wanted)) throw InputError("its scan has no " + wanted);
  contents.parts.clear();
  return true;
}

}  // namespace lockstep::io::hdf5
