#include "core/io/formats/ome_optics.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/array/optics.hpp"
#include "core/io/units.hpp"
#include "core/io/xml.hpp"

namespace lockstep::io {
namespace {

/// The value of an XML attribute if it is a positive number, or else 0.
double positive_attribute(const pugi::xml_node& node, const std::string& name) {
  const double value = parse_number(node.attribute(name.c_str()).value()).value_or(0);
  return std::isfinite(value) && value > 0 ? value : 0;
}

/// The instrument's part that some settings refer to, or its only part of that kind.
pugi::xml_node instrument_part(const pugi::xml_node& ome, const pugi::xml_node& user,
                               const std::string& kind) {
  const std::string id = element_at(user, kind + "Settings").attribute("ID").value();
  std::vector<pugi::xml_node> parts;
  for (const pugi::xml_node& instrument : elements(ome, "Instrument"))
    std::ranges::copy(elements(instrument, kind), std::back_inserter(parts));
  if (!id.empty())
    std::erase_if(parts,
                  [&](const pugi::xml_node& part) { return part.attribute("ID").value() != id; });
  return parts.size() == 1 ? parts.front() : pugi::xml_node();
}

double immersion_of(const pugi::xml_node& settings, const pugi::xml_node& objective) {
  const std::map<std::string, double> indices{
      {"Air", 1}, {"Water", 1.333}, {"WaterDipping", 1.333}, {"Glycerol", 1.456}, {"Oil", 1.518}};
  // Some programs write the sample's index here, or 1 whatever the objective.
  const double stated = positive_attribute(settings, "RefractiveIndex");
  if (stated > positive_attribute(objective, "LensNA")) return stated;
  for (const pugi::xml_attribute& name :
       {settings.attribute("Medium"), objective.attribute("Immersion")}) {
    if (const auto known = indices.find(name.value()); known != indices.end()) return known->second;
  }
  return 0;
}

/// The kind of microscope as the deconvolutions name it, or in OME's word if they have no model.
std::string microscope_of(const pugi::xml_node& channel) {
  std::string mode = channel.attribute("AcquisitionMode").value();
  const std::string lighting = channel.attribute("IlluminationType").value();
  if (lighting == "Transmitted") return "transmitted light";
  if (mode == "WideField") return "widefield";
  if (mode == "MultiPhotonMicroscopy") return "two_photon";
  if (mode == "LaserScanningConfocalMicroscopy" || mode == "SpinningDiskConfocal")
    return "confocal";
  if (!mode.empty() && mode != "Other") return mode;
  return positive_attribute(channel, "PinholeSize") > 0 ? "confocal" : "unknown";
}

double nanometres_of(const pugi::xml_node& channel, const std::string& name) {
  const double unit =
      millimetres_in(channel.attribute((name + "Unit").c_str()).as_string("nm")).value_or(0);
  return std::round(positive_attribute(channel, name) * unit * 1e9) / 1e3;
}

}  // namespace

void read_ome_optics(const pugi::xml_node& image, ArraySpec& spec) {
  Attributes& known = spec.attributes;
  const pugi::xml_node objective = instrument_part(image.parent(), image, "Objective");
  if (const double aperture = positive_attribute(objective, "LensNA"); aperture > 0)
    known.set(attribute::aperture, aperture);
  if (const double index = immersion_of(element_at(image, "ObjectiveSettings"), objective);
      index > 0)
    known.set(attribute::immersion, index);

  const std::vector<pugi::xml_node> channels = elements(element_at(image, "Pixels"), "Channel");
  const Axis* axis = find_named(spec.axes, "c");
  if (std::ssize(channels) != (axis ? axis->size : 1)) return;
  const auto set_list = [&]<class List>(AttributeKey<List> key,
                                        const typename List::value_type& unknown, auto read) {
    List list(channels.size());
    std::ranges::transform(channels, list.begin(), read);
    if (std::ranges::count(list, unknown) < std::ssize(list)) known.set(key, list);
  };
  set_list(attribute::microscope, "unknown", microscope_of);
  set_list(attribute::wavelength, 0, [](const pugi::xml_node& channel) {
    return nanometres_of(channel, "EmissionWavelength");
  });
  set_list(attribute::excitation, 0, [](const pugi::xml_node& channel) {
    return nanometres_of(channel, "ExcitationWavelength");
  });
}

}  // namespace lockstep::io
