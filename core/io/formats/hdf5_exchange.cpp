// A Data Exchange file has `data` beside `data_white`, `data_dark` and `theta`, with the
// instrument's settings under `measurement` and the procedure's under `process`.

#include <algorithm>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/io/formats/hdf5.hpp"
#include "core/io/source.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::hdf5 {
namespace {

/// Registers a part of the scan, and returns whether the file holds no values for it. A fault in
/// the part is only recorded, since it matters only if the part is used and not replaced.
bool find_part(Listing& listing, const std::string& role, const std::string& name) try {
  if (!listing.has(name)) return true;
  listing.contents.parts[role] = name;
  return listing.require_sound(name).spec.size() == 0;
} catch (const InputError& error) {
  std::erase_if(listing.contents.arrays,
                [&](const StoredArray& array) { return array.name == name; });
  listing.contents.problems[role] = error.what();
  return dynamic_cast<const NeverWritten*>(&error) != nullptr;
}

/// Whether every frame is 0. For real data, reading the first frame settles that.
bool is_blank(const StoredArray& frames) try {
  Box box = whole_box(frames.spec);
  for (Index frame = 0; frame < (frames.spec.rank() == 3 ? frames.spec.extent(0) : 1); ++frame) {
    if (frames.spec.rank() == 3) box[0] = {frame, frame + 1};
    const Array values = frames.read(box, {});
    if (std::ranges::any_of(values.memory().bytes(),
                            [](std::byte byte) { return byte != std::byte{}; }))
      return false;
  }
  return true;
} catch (const InputError&) {
  return false;  // Reading the frames later reports what is wrong.
}

/// When tomoscan takes no flats or no darks, it leaves a blank frame and states their level.
void use_stated_level(Listing& listing, const std::string& role, bool absent,
                      const ArraySpec& scan) {
  FileContents& contents = listing.contents;
  const auto level = listing.number(
      fmt::format("process/acquisition/{0}_fields/{0}_field_value", role.substr(0, 4)));
  if (!level || (!absent && (contents.problems.contains(role) || !is_blank(*contents.part(role)))))
    return;
  contents.problems.erase(role);
  if (role == "flats" && *level <= 0) {
    contents.parts.erase(role);
    return;
  }
  ArraySpec spec{DType::float32, scan.axes, scan.attributes.only({attribute::unit.name})};
  if (Axis* views = find_named(spec.axes, "angle")) *views = {"frame", 1};
  listing.add_part(role,
                   {.spec = spec, .read = [spec, value = *level](const Box& box, const Monitor&) {
                      return array_from(crop(spec, box), [=](Index) { return value; });
                    }});
}

void use_stated_rotation(Listing& listing, const ArraySpec& scan) {
  const std::string group = "process/acquisition/rotation/";
  const auto start = listing.number(group + "rotation_start");
  const auto step = listing.number(group + "rotation_step");
  const Axis* views = find_named(scan.axes, "angle");
  if (!start || !step || !views || listing.number(group + "num_angles") != views->size) return;
  listing.contents.problems.erase("angles");
  listing.add_part("angles",
                   in_memory(array_from(
                       {DType::float64, {{"x", views->size}}, {{attribute::unit.name, "degrees"}}},
                       [first = *start, each = *step](Index i) {
                         return first + static_cast<double>(i) * each;
                       })));
}

/// The pixel size at the sample along x or y, in millimetres; 0 if it is not stated.
double pixel_size(Listing& listing, const std::string& axis) {
  const auto under = [](const std::string& group, Names names) {
    for (std::string& name : names) name = fmt::format("measurement/instrument/{}{}", group, name);
    return names;
  };
  const Names objective{"detection_system/objective/", "objective/"};
  for (const std::string& group : objective) {
    // tomoscan gives the resolution in micrometres, whether or not it says so.
    const auto factor = [](const std::string& unit) {
      return millimetres_in(unit.empty() ? "um" : unit);
    };
    if (const auto size = listing.quantity(under(group, {"resolution"}), factor)) return *size;
  }
  // The standard's default unit is the metre, but beamlines use others too without saying so.
  const auto length = [&](const Names& names) -> std::optional<double> {
    constexpr double largest_in_metres = 1e-4;
    if (const auto size = listing.quantity(under("detector/", names), millimetres_in)) return size;
    const auto bare = listing.quantity(under("detector/", names), [](const std::string& unit) {
      return unit.empty() ? std::optional(1.0) : std::nullopt;
    });
    return bare && *bare < largest_in_metres ? std::optional(1e3 * *bare) : std::nullopt;
  };
  if (const auto actual = length({"actual_pixel_size_" + axis, axis + "_actual_pixel_size"}))
    return *actual;
  const auto factor = [&](const Names& names) {
    // A factor that is present but is not a number, such as "5x", leaves the size unknown.
    const bool stated = std::ranges::any_of(names, [&](const std::string& name) {
      return H5Lexists(listing.root().id(), name.c_str(), H5P_DEFAULT) > 0;
    });
    return listing.quantity(names, [](const std::string&) { return 1.0; })
        .value_or(stated ? NAN : 1);
  };
  const double size =
      length({"pixel_size_" + axis, axis + "_pixel_size", "pixel_size"}).value_or(0) *
      factor(under("detector/", {"binning_" + axis, axis + "_binning"})) /
      factor(under("", {objective[0] + "magnification", objective[1] + "magnification"}));
  return std::isfinite(size) ? size : 0;
}

void read_instrument(Listing& listing, ArraySpec& scan) {
  const double width = pixel_size(listing, "x");
  const double height = pixel_size(listing, "y");
  for (Axis& axis : scan.axes) {
    if (axis.name == "column" && axis.spacing == 0) axis.spacing = width;
    if (axis.name == "row" && axis.spacing == 0) axis.spacing = height > 0 ? height : width;
  }
  if (const auto energy =
          listing.quantity({"measurement/instrument/monochromator/energy"}, kiloelectronvolts_in))
    scan.attributes.set(attribute::energy, *energy);
}

}  // namespace

void find_exchange_scan(Listing& listing) {
  FileContents& contents = listing.contents;
  if (Path(contents.main).filename() != "data") return;
  const Path group = Path(contents.main).parent_path();
  const bool no_flats = find_part(listing, "flats", group / "data_white");
  const bool no_darks = find_part(listing, "darks", group / "data_dark");
  const bool no_angles = find_part(listing, "angles", group / "theta");
  if (!group.string().starts_with("exchange")) return;

  contents.format = "HDF5, Data Exchange";
  StoredArray& scan = *find_named(contents.arrays, contents.main);
  if (has_plain_axes(scan.spec) && scan.spec.rank() == 3)
    name_axes(scan, {"angle", "row", "column"});  // This is the standard's default order.
  read_instrument(listing, scan.spec);
  const ArraySpec views = scan.spec;  // This is a copy, as adding a part invalidates `scan`.
  for (const auto& [role, name] : contents.parts) {
    StoredArray* frames = find_named(contents.arrays, name);
    if (frames && frames->spec.rank() == 3 && has_plain_axes(frames->spec) &&
        views.find_axis("angle") == 0 && views.find_axis("row") == 1)
      name_axes(*frames, {"frame", "row", "column"});
  }
  if (!views.find_axis("angle")) return;
  use_stated_level(listing, "flats", no_flats, views);
  use_stated_level(listing, "darks", no_darks, views);
  if (no_angles) use_stated_rotation(listing, views);
}

}  // namespace lockstep::io::hdf5
