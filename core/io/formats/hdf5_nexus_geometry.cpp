// This file reads what an NXtomo entry says about its beam and about how its detector was mounted.

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "core/io/formats/hdf5.hpp"
#include "core/io/units.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::hdf5 {
namespace {

/// Which components of a vector run along the detector's columns and rows. NeXus has y up and z
/// along the beam. Before version 2 of their files, the ESRF's tools had z up and x along the beam.
std::pair<int, int> detector_components(const Listing& listing, const std::string& entry) {
  const Object group = listing.root().open(entry.empty() ? "/" : entry);
  const Numbers version = group.numbers("version");
  const bool esrf = !version.empty() && version[0] < 2 &&
                    join(group.texts("NeXus_Coordinate_System")) != "McStas";
  return esrf ? std::pair(1, 2) : std::pair(0, 1);
}

}  // namespace

void read_nexus_beam(Listing& listing, const std::string& entry, const std::string& detector,
                     ArraySpec& frames) {
  // The size at the sample comes first, as optics make it differ from the detector's.
  for (const auto& [axis, name] : {std::pair(1, "y_pixel_size"), {2, "x_pixel_size"}})
    frames.axes[axis].spacing =
        listing.quantity({entry + "sample/" + name, detector + name}, millimetres_in).value_or(0);

  if (const auto energy = listing.quantity(
          {entry + "instrument/beam/incident_energy", entry + "beam/incident_energy",
           entry + "sample/beam/incident_energy", entry + "instrument/monochromator/energy"},
          kiloelectronvolts_in))
    frames.attributes.set(attribute::energy, *energy);

  std::optional<double> distance =
      listing.quantity({entry + "sample/propagation_distance"}, millimetres_in);
  const bool stated = distance.has_value();
  if (!stated) distance = listing.quantity({detector + "distance"}, millimetres_in);
  if (distance && !stated) {
    // By the Fresnel scaling theorem, a cone beam acts as a parallel one over distance /
    // magnification.
    const std::string source = entry + "instrument/source/distance";
    const double before =
        std::abs(listing.number(source).value_or(0)) *
        (listing.find(source)
             ? millimetres_in(listing.find(source)->spec.attributes[attribute::unit]).value_or(0)
             : 0);
    if (before > 0 && *distance > 0.01 * before && listing.find(entry + "sample/x_pixel_size"))
      *distance /= 1 + *distance / before;
  }
  if (distance) frames.attributes.set(attribute::distance, *distance);
}

StoredArray upright_nexus_frames(Listing& listing, const std::string& entry,
                                 const std::string& detector, StoredArray frames) {
  constexpr double pi = std::numbers::pi;
  const auto [across, up] = detector_components(listing, entry);
  std::optional<bool> mirrored;
  std::optional<bool> upside_down;
  for (const std::string& name : names_of(listing.contents.arrays)) {
    if (!name.starts_with(detector + "transformations/")) continue;
    const Object turn = listing.root().open(name);
    const Numbers axis = turn.numbers("vector");
    if (join(turn.texts("transformation_type")) != "rotation" || axis.size() != 3) continue;
    const double angle = listing.number(name).value_or(NAN) *
                         radians_in(join(turn.texts("units"))).value_or(pi / 180);
    // The angle from the nearest multiple of pi.
    const double beyond = std::abs(std::remainder(angle, pi));
    const bool half_turn = std::cos(angle) < 0;
    if (!(beyond < pi / 8) || (half_turn && std::ranges::count(axis, 0) != 2))
      throw InputError(fmt::format("{} turns the detector by {:g} degrees, which no flip undoes",
                                   name, angle * 180 / pi));
    if (beyond > 1e-4)
      frames.warnings.push_back(fmt::format(
          "{} turns the detector by {:g} degrees, which is not applied", name, beyond * 180 / pi));
    // A half turn about one axis reverses the other two.
    mirrored = mirrored.value_or(false) != (half_turn && axis[across] == 0);
    upside_down = upside_down.value_or(false) != (half_turn && axis[up] == 0);
  }
  // Older files state their flips directly.
  if (mirrored.value_or(listing.number(detector + "x_flipped").value_or(0) != 0))
    frames = flipped(frames, 2);
  if (upside_down.value_or(listing.number(detector + "y_flipped").value_or(0) != 0))
    frames = flipped(frames, 1);
  return frames;
}

}  // namespace lockstep::io::hdf5
