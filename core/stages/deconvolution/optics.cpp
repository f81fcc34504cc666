// This file gathers what is known of a microscope, from a stage's parameters and its image.

#include "core/stages/deconvolution/optics.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/array/optics.hpp"
#include "core/stage/declare.hpp"

namespace lockstep::deconvolution {
namespace {

/// A list with an entry for each channel, from one that has that many or only one.
template <class List>
List for_each_channel(const List& list, Index channels) {
  if (list.size() == 1) return List(channels, list.front());
  return std::ssize(list) == channels ? list : List(channels);
}

/// The wavelengths of a parameter or else of an attribute, in micrometres.
Numbers wavelengths(const Parameters& parameters, const std::string& name, Numbers stated,
                    Index channels) {
  if (parameters.has(name)) {
    stated.clear();
    for (const std::string& word : split(parameters.choice(name), ','))
      stated.push_back(parse_number(word).value_or(-1));
    if (stated.size() != 1 && std::ssize(stated) != channels) {
      throw InputError(fmt::format("{} must be one number or one for each of its {}, not {}", name,
                                   counted(channels, "channel"), parameters.choice(name)));
    }
  }
  for (double& value : stated) {
    if (!(value >= 100 && value <= 3000) && (value != 0 || parameters.has(name))) {
      throw InputError(
          fmt::format("{} must be from 100 to 3000 nm, as in 520, not {}", name,
                      parameters.has(name) ? parameters.choice(name) : fmt::to_string(value)));
    }
    value /= 1000;
  }
  return for_each_channel(stated, channels);
}

void require_known(const std::vector<Optics>& channels, const VoxelSize& voxel, int dimensions) {
  Names lacking;
  const auto need = [&](const char* words, auto is_unknown) {
    if (std::ranges::any_of(channels, is_unknown)) lacking.emplace_back(words);
  };
  need("microscope (widefield, confocal or two_photon)",
       [](const Optics& one) { return one.microscope.empty() || one.microscope == "unknown"; });
  need("aperture", [](const Optics& one) { return one.aperture <= 0; });
  need("wavelength (in nm)",
       [](const Optics& one) { return one.microscope != "two_photon" && one.emission == 0; });
  need("excitation (in nm)",
       [](const Optics& one) { return one.microscope == "two_photon" && one.excitation == 0; });
  need("immersion (1 for air, 1.333 for water, 1.518 for oil)",
       [](const Optics& one) { return one.immersion <= 0; });
  if (std::find(voxel.end() - dimensions, voxel.end(), 0) != voxel.end())
    lacking.push_back(fmt::format("the voxel size (the input's spacing={} and unit=um)",
                                  dimensions == 3 ? "Z,Y,X" : "SIZE"));
  if (lacking.empty()) return;
  throw UnknownOptics(fmt::format(
      "it has no PSF; give one with --input psf=FILE, or set sigma for a Gaussian. To have it "
      "computed from the microscope's optics, set what the image does not say: {}",
      join(lacking)));
}

void require_sound(const Optics& optics, const VoxelSize& voxel) {
  if (std::ranges::count(Names{"widefield", "confocal", "two_photon"}, optics.microscope) == 0) {
    throw UnknownOptics(fmt::format(
        "it cannot compute the PSF of a channel that was taken by {}; give a measured one with "
        "--input psf=FILE, set microscope, or --select the other channels",
        optics.microscope));
  }
  if (optics.aperture < 0.01 || optics.aperture >= optics.immersion || optics.immersion > 2) {
    throw InputError(
        fmt::format("no objective has an aperture of {:g} in an immersion medium of index {:g}; "
                    "set aperture or immersion",
                    optics.aperture, optics.immersion));
  }
  const double airy_radius = 0.61 * optics.wavelength() / optics.aperture;
  if (std::max(voxel[1], voxel[2]) > 50 * airy_radius ||
      voxel[0] > 500 * airy_radius / optics.aperture) {
    throw InputError(fmt::format(
        "its voxels of {:g} x {:g} x {:g} um are far larger than the PSF, whose radius is {:.2g} "
        "um; look at the input's spacing and its unit",
        voxel[0], voxel[1], voxel[2], airy_radius));
  }
}

}  // namespace

std::vector<ParameterDeclaration> optics_parameters() {
  using namespace declare;
  return {
      added(choice("microscope", {"automatic", "widefield", "confocal", "two_photon", "none"},
                   "The kind of microscope whose PSF is computed if neither a PSF nor sigma is "
                   "given. With automatic, it is the one that the image names. With none, the PSF "
                   "is a Gaussian."),
            "none"),
      real("aperture", "the image's", {0.01, 1.8}, "The objective's numerical aperture."),
      text("wavelength", "the image's",
           "The wavelength of the emitted light in nm, or one for each channel, as in "
           "\"460,520\"."),
      text("excitation", "the image's, or 0.94 of the wavelength",
           "The wavelength of a confocal or two-photon microscope's laser in nm, or one for each "
           "channel."),
      real("immersion", "the image's", {1, 2}, "The refractive index of the immersion medium."),
      real("medium", "that of the immersion medium", {1, 2}, "The refractive index of the sample."),
      real("depth", "0", {-500, 500},
           "The object's distance from the coverslip. It is negative if z runs towards the "
           "objective.",
           "um"),
      real("pinhole", "1", {0, 10}, "The diameter of a confocal microscope's pinhole.",
           "Airy units")};
}

std::string given_optics(const Parameters& parameters) {
  for (const std::string& name : names_of(optics_parameters())) {
    if (parameters.has(name) && parameters.values.at(name) != ParameterValue("automatic") &&
        parameters.values.at(name) != ParameterValue("none"))
      return name;
  }
  return "";
}

VoxelSize voxel_size(const ArraySpec& image, int dimensions) {
  VoxelSize voxel{};
  for (int back = 1; back <= dimensions; ++back)
    voxel.end()[-back] = 1e3 * image.axes.end()[-back].spacing;
  return voxel;
}

std::vector<Optics> optics_of(const ArraySpec& image, int dimensions,
                              const Parameters& parameters) {
  const Attributes& stated = image.attributes;
  const Axis* axis = find_named(image.axes, "c");
  const Index count = axis ? axis->size : 1;
  const Numbers emission =
      wavelengths(parameters, "wavelength", stated[attribute::wavelength], count);
  const Numbers excitation =
      wavelengths(parameters, "excitation", stated[attribute::excitation], count);
  const std::string chosen = parameters.choice("microscope");
  const Names kinds = for_each_channel(
      chosen == "automatic" ? stated[attribute::microscope] : Names{chosen}, count);
  const double immersion = parameters.real("immersion", stated[attribute::immersion].value_or(0));
  std::vector<Optics> channels(count);
  for (Index c = 0; c < count; ++c) {
    const bool guessed = excitation[c] == 0 && kinds[c] == "confocal";
    channels[c] = {.microscope = kinds[c],
                   .aperture = parameters.real("aperture", stated[attribute::aperture].value_or(0)),
                   .emission = emission[c],
                   .excitation = guessed ? 0.94 * emission[c] : excitation[c],
                   .immersion = immersion,
                   .medium = parameters.real("medium", immersion),
                   .pinhole = parameters.real("pinhole", 1),
                   .depth = parameters.real("depth", 0)};
  }
  const VoxelSize voxel = voxel_size(image, dimensions);
  require_known(channels, voxel, dimensions);
  for (const Optics& channel : channels) require_sound(channel, voxel);
  return channels;
}

std::string describe(const Optics& optics) {
  std::string text = fmt::format("{}, aperture {:g}, {:g} nm, immersion {:g}", optics.microscope,
                                 optics.aperture, 1000 * optics.wavelength(), optics.immersion);
  if (optics.microscope == "confocal")
    text +=
        fmt::format(", excitation {:g} nm, pinhole {:g}", 1000 * optics.excitation, optics.pinhole);
  return text;
}

}  // namespace lockstep::deconvolution
