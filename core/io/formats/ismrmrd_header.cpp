// This file reads the XML header of an ISMRMRD file.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/io/formats/ismrmrd.hpp"
#include "core/io/xml.hpp"

namespace lockstep::io::ismrmrd {
namespace {

std::string text_at(const pugi::xml_node& node, const std::string& path) {
  return join(split(element_at(node, path).child_value(), '\n'), "");
}

/// The number at a path if it lies from 0 to `most`, or else 0.
double header_number(const pugi::xml_node& node, const std::string& path, double most) {
  const double value = parse_number(text_at(node, path)).value_or(0);
  return value >= 0 && value <= most ? value : 0;
}

/// No scanner's field of view is under a millimetre, but some programs write metres.
std::array<double, 3> field_of_view(const pugi::xml_node& space) {
  std::array<double, 3> field{};
  for (const int axis : {0, 1, 2})
    field[axis] = header_number(space, fmt::format("fieldOfView_mm/{}", "zyx"[axis]), 1e5);
  for (const bool metres = std::max(field[1], field[2]) < 1; double& side : field)
    side *= metres ? 1000 : 1;
  return field;
}

/// An echo-planar readout is uneven if it begins before its gradient has reached the flat top.
bool is_ramp_sampled(const pugi::xml_node& description) {
  std::map<std::string, double> times;
  for (const pugi::xml_node& parameter : description)
    times[text_at(parameter, "name")] = header_number(parameter, "value", 1e9);
  return times.contains("acqDelayTime") && times["acqDelayTime"] < times["rampUpTime"];
}

Encoding encoding_of(const pugi::xml_node& node) {
  constexpr double most = 65535;
  const std::string calibration = text_at(node, "parallelImaging/calibrationMode");
  Encoding encoding{.encoded_field = field_of_view(element_at(node, "encodedSpace")),
                    .wanted_field = field_of_view(element_at(node, "reconSpace")),
                    .trajectory = text_at(node, "trajectory"),
                    .ramp_sampled = is_ramp_sampled(element_at(node, "trajectoryDescription")),
                    .separate_calibration = calibration == "separate" || calibration == "external"};
  for (const int axis : {0, 1, 2}) {
    const std::string size = fmt::format("encodedSpace/matrixSize/{}", "zyx"[axis]);
    encoding.matrix[axis] = std::max<Index>(1, std::lround(header_number(node, size, most)));
    encoding.wanted_matrix[axis] = std::lround(
        header_number(node, fmt::format("reconSpace/matrixSize/{}", "zyx"[axis]), most));
    if (axis == 2) continue;
    const std::string centre =
        fmt::format("encodingLimits/kspace_encoding_step_{}/center", 2 - axis);
    encoding.centre[axis] = std::lround(header_number(node, centre, most));
  }
  return encoding;
}

}  // namespace

std::vector<Encoding> parse_header(const std::string& xml) {
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_buffer(xml.data(), xml.size()); !parsed)
    throw InputError(fmt::format("its ISMRMRD header is malformed: {}", parsed.description()));
  std::vector<Encoding> encodings;
  for (const pugi::xml_node& node : elements(document.document_element(), "encoding"))
    encodings.push_back(encoding_of(node));
  if (encodings.empty()) throw InputError("its ISMRMRD header has no encoding");
  return encodings;
}

}  // namespace lockstep::io::ismrmrd
